#include "core/ranks/ending.h"

#include <algorithm>
#include <optional>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ladon/error.h>

#include "core/process/signals.h"
#include "core/text/text.h"

namespace ladon {
namespace {

using Kind = Ending::Kind;
using Endings = std::vector<Ending>;

constexpr std::size_t most_listed = 8;

const Ending* first_of(const Endings& endings, std::initializer_list<Kind> kinds) {
  const auto found = std::ranges::find_first_of(endings, kinds, {}, &Ending::kind);
  return found != endings.end() ? &*found : nullptr;
}

/// A backend has no exception type of its own for this. It also closes its connections when it gives up, so the first
/// rank to throw may be one that only saw that.
bool is_time_out(const Ending& thrower, const Endings& endings, std::chrono::milliseconds timeout) {
  // A rank that is behind another in the collectives was not waiting, but waited for.
  const auto furthest = std::ranges::max(endings, {}, &Ending::collectives).collectives;
  if (thrower.last_call_is_collective && thrower.collectives < furthest) return false;

  const std::string message = text::lower(thrower.message);
  const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
  const auto has_waited = [&](const Ending& each) {
    return !each.last_call.empty() && each.since_last_call > timeout / 2;
  };
  if (says("timed out") || says("timeout")) return has_waited(thrower);
  return (says("connection closed") || says("connection reset")) && std::ranges::any_of(endings, has_waited);
}

/// A rank that has done its work waits at a last barrier, which breaks when another stops.
bool is_echo_of_stop(const Ending& ending) {
  return ending.kind == Kind::threw && ending.last_call == "barrier" &&
         text::lower(ending.message).find("connection") != std::string::npos;
}

bool is_fault(const Ending& ending) {
  return ending.kind == Kind::crashed || ending.kind == Kind::misconfigured ||
         (ending.kind == Kind::threw && !is_echo_of_stop(ending));
}

std::string last_call(const Ending& ending) {
  return ending.last_call + (ending.last_call_is_collective ? fmt::format(" (collective {})", ending.collectives) : "");
}

RankFailure explain_time_out(const Ending& waiter, Endings endings, std::chrono::milliseconds timeout) {
  std::ranges::sort(endings, {}, &Ending::rank);
  const bool is_any_suspended = first_of(endings, {Kind::suspended}) != nullptr;
  const auto is_silent = [&](const Ending& each) {
    if (is_any_suspended) return each.kind == Kind::suspended;
    return waiter.last_call_is_collective && each.collectives < waiter.collectives;
  };
  std::vector<int> silent;
  for (const Ending& each : endings) {
    if (is_silent(each)) silent.push_back(each.rank);
  }

  Diagnostic why{fmt::format("timed out: rank {} waited {}{} in {}", waiter.rank, in_seconds(timeout),
                             silent.empty() ? "" : " for " + name_ranks(silent), last_call(waiter))};
  for (const Ending& each : endings) {
    if (each.rank == waiter.rank || !(silent.empty() || is_silent(each)) || why.notes.size() == most_listed) continue;
    why.notes.push_back(fmt::format("rank {} {}", each.rank,
                                    each.kind == Kind::suspended ? each.message
                                    : each.last_call.empty()     ? "had not begun to join the group"
                                                                 : "had last begun " + last_call(each)));
  }
  if (silent.empty()) why.notes.push_back("its error: " + waiter.message.substr(0, waiter.message.find('\n')));
  why.notes.emplace_back("ladon.rank_timeout_s sets how long a rank waits");
  return {silent.empty() ? waiter.rank : silent.front(), false, why.str()};
}

std::optional<RankFailure> find_failure(const Endings& endings, std::chrono::milliseconds timeout) {
  if (const Ending* crashed = first_of(endings, {Kind::crashed})) return {{crashed->rank, false, crashed->message}};
  const Ending* thrower = first_of(endings, {Kind::threw, Kind::misconfigured});
  if (thrower == nullptr) return std::nullopt;
  if (is_time_out(*thrower, endings, timeout)) return explain_time_out(*thrower, endings, timeout);
  return {{thrower->rank, thrower->kind == Kind::misconfigured, thrower->message}};
}

}  // namespace

network::Message Ending::to_message() const {
  return {"ending",
          std::to_string(rank),
          std::to_string(static_cast<int>(kind)),
          std::to_string(signal),
          message,
          last_call,
          last_call_is_collective ? "collective" : "",
          std::to_string(collectives),
          std::to_string(since_last_call.count())};
}

Ending Ending::from_message(const network::Message& message) {
  return {std::stoi(message.at(1)),
          static_cast<Kind>(std::stoi(message.at(2))),
          std::stoi(message.at(3)),
          message.at(4),
          message.at(5),
          !message.at(6).empty(),
          std::stoull(message.at(7)),
          std::chrono::milliseconds(std::stoll(message.at(8)))};
}

void throw_cause(const Endings& endings, std::chrono::milliseconds timeout) {
  const Ending* cut_short = first_of(endings, {Kind::cut_short});
  // A launcher that sees one of its processes die signals the others.
  if (cut_short != nullptr && first_of(endings, {Kind::crashed}) == nullptr) throw Interrupted(cut_short->signal);

  const Ending* stopped = first_of(endings, {Kind::stopped});
  if (stopped != nullptr && std::ranges::none_of(endings, is_fault)) throw Interrupted(stopped->signal);

  if (std::optional<RankFailure> failure = find_failure(endings, timeout)) {
    failure->signal = std::ranges::max(endings, {}, &Ending::signal).signal;
    throw std::move(*failure);
  }
  if (const Ending* silent = first_of(endings, {Kind::suspended, Kind::halted})) {
    throw RankFailure(silent->rank, false,
                      fmt::format("timed out: it did not end within {} of the others", in_seconds(timeout)));
  }
}

std::string name_ranks(const std::vector<int>& ranks) {
  const std::span listed(ranks.data(), std::min(ranks.size(), most_listed));
  return fmt::format("{} {}{}", ranks.size() == 1 ? "rank" : "ranks", fmt::join(listed, ", "),
                     ranks.size() > most_listed ? fmt::format(" and {} more", ranks.size() - most_listed) : "");
}

std::string in_seconds(std::chrono::milliseconds time) {
  return fmt::format("{} s", std::chrono::duration<double>(time).count());
}

}  // namespace ladon
