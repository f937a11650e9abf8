#include "core/ranks/rank_exit.h"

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

using Kind = RankExit::Kind;
using RankExits = std::vector<RankExit>;

constexpr std::size_t most_listed = 8;

const RankExit* first_of(const RankExits& exits, std::initializer_list<Kind> kinds) {
  const auto found = std::ranges::find_first_of(exits, kinds, {}, &RankExit::kind);
  return found != exits.end() ? &*found : nullptr;
}

/// Whether a rank threw because the group timed out. Backends have no exception type for that, so the message decides.
/// A backend that gives up also closes its connections, so the first rank to throw may have seen only the closing.
bool is_time_out(const RankExit& thrower, const RankExits& exits, std::chrono::milliseconds timeout) {
  // The rank that is last in the collectives was not waiting, but waited for. Those that wait need not be level, since
  // under NCCL a rank goes on as soon as it has launched one.
  const auto [last, first] = std::ranges::minmax(exits, {}, &RankExit::collectives);
  const bool is_last = thrower.collectives == last.collectives && thrower.collectives < first.collectives;
  if (thrower.last_call_is_collective && is_last) return false;

  const std::string message = text::lower(thrower.message);
  const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
  const auto has_waited = [&](const RankExit& each) {
    return !each.last_call.empty() && each.since_last_call > timeout / 2;
  };
  if (says("timed out") || says("timeout")) return has_waited(thrower);
  return (says("connection closed") || says("connection reset")) && std::ranges::any_of(exits, has_waited);
}

/// A rank that has done its work waits at a last barrier, which breaks when another stops.
bool is_caused_by_stop(const RankExit& rank_exit) {
  return rank_exit.kind == Kind::threw && rank_exit.last_call == "barrier" &&
         text::lower(rank_exit.message).find("connection") != std::string::npos;
}

bool is_fault(const RankExit& rank_exit) {
  return rank_exit.kind == Kind::crashed || rank_exit.kind == Kind::misconfigured ||
         (rank_exit.kind == Kind::threw && !is_caused_by_stop(rank_exit));
}

std::string last_call(const RankExit& rank_exit) {
  return rank_exit.last_call +
         (rank_exit.last_call_is_collective ? fmt::format(" (collective {})", rank_exit.collectives) : "");
}

RankFailure explain_time_out(const RankExit& waiter, RankExits exits, std::chrono::milliseconds timeout) {
  std::ranges::sort(exits, {}, &RankExit::rank);
  const bool is_any_suspended = first_of(exits, {Kind::suspended}) != nullptr;
  const auto is_silent = [&](const RankExit& each) {
    if (is_any_suspended) return each.kind == Kind::suspended;
    return waiter.last_call_is_collective && each.collectives < waiter.collectives;
  };
  std::vector<int> silent;
  for (const RankExit& each : exits) {
    if (is_silent(each)) silent.push_back(each.rank);
  }

  Diagnostic why{fmt::format("timed out: rank {} waited {}{} in {}", waiter.rank, in_seconds(timeout),
                             silent.empty() ? "" : " for " + name_ranks(silent), last_call(waiter))};
  for (const RankExit& each : exits) {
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

std::optional<RankFailure> find_failure(const RankExits& exits, std::chrono::milliseconds timeout) {
  if (const RankExit* crashed = first_of(exits, {Kind::crashed})) return {{crashed->rank, false, crashed->message}};
  const RankExit* thrower = first_of(exits, {Kind::threw, Kind::misconfigured});
  if (thrower == nullptr) return std::nullopt;
  if (is_time_out(*thrower, exits, timeout)) return explain_time_out(*thrower, exits, timeout);
  return {{thrower->rank, thrower->kind == Kind::misconfigured, thrower->message}};
}

}  // namespace

network::Message RankExit::to_message() const {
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

RankExit RankExit::from_message(const network::Message& message) {
  return {std::stoi(message.at(1)),
          static_cast<Kind>(std::stoi(message.at(2))),
          std::stoi(message.at(3)),
          message.at(4),
          message.at(5),
          !message.at(6).empty(),
          std::stoull(message.at(7)),
          std::chrono::milliseconds(std::stoll(message.at(8)))};
}

void throw_cause(const RankExits& exits, std::chrono::milliseconds timeout) {
  const RankExit* cut_short = first_of(exits, {Kind::cut_short});
  // A crash comes first, since a rank starter that sees one of its processes die signals the others.
  if (cut_short != nullptr && first_of(exits, {Kind::crashed}) == nullptr) throw Interrupted(cut_short->signal);

  const RankExit* stopped = first_of(exits, {Kind::stopped});
  if (stopped != nullptr && std::ranges::none_of(exits, is_fault)) throw Interrupted(stopped->signal);

  if (std::optional<RankFailure> failure = find_failure(exits, timeout)) {
    failure->signal = std::ranges::max(exits, {}, &RankExit::signal).signal;
    throw std::move(*failure);
  }
  if (const RankExit* silent = first_of(exits, {Kind::suspended, Kind::halted})) {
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
