#include "core/ranks/handshake.h"

#include <sys/resource.h>

#include <algorithm>
#include <iostream>
#include <map>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/process/this_process.h"
#include "core/ranks/rank_exit.h"
#include "core/text/text.h"

namespace ladon {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using network::Link;
using network::Listener;
using network::Message;

Message greeting(const std::string& key) {
  return {"greeting", std::to_string(handshake_version), text::stable_digest(key)};
}

/// The leader's side of the handshake.
class Acceptor {
 public:
  Acceptor(const ExternalRank& external, std::string key) : external_(external), key_(std::move(key)) {
    members_[0] = {{}, external.local_rank.value_or(-1), network::host_name(), this_process::core_mask()};
    // The usual soft limit is too low for a link to each of a thousand ranks.
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0 && std::cmp_less(files.rlim_cur, 4 * external.size)) {
      files.rlim_cur = files.rlim_max;
      setrlimit(RLIMIT_NOFILE, &files);
    }
  }

  RankTopology accept_all(const Listener& listener, const std::string& place, WaitLimit limit) && {
    while (std::cmp_less(members_.size(), external_.size)) {
      limit.check([&] {
        return Diagnostic{fmt::format("{} to join {}", name_ranks(absent_ranks()), place),
                          {},
                          {},
                          {fmt::format("this is rank 0 of {}, according to {}", external_.size, external_.starter)}};
      });
      std::vector<int> descriptors{listener.descriptor()};
      for (const Link& caller : callers_) descriptors.push_back(caller.descriptor());
      wait_for_input(descriptors, 100ms);

      while (std::optional<Link> caller = listener.accept())
        callers_.emplace_back(std::move(*caller)).send(greeting(key_));
      // A follower that has joined sends nothing more yet. If it has left, another process may take its rank.
      for (auto member = members_.begin(); member != members_.end();)
        member = member->first != 0 && has_left(member->second.link) ? members_.erase(member) : std::next(member);
      for (Link& caller : callers_) {
        if (const std::optional<Message> hello = caller.receive()) admit(std::exchange(caller, {}), *hello);
      }
      std::erase_if(callers_, [](const Link& caller) { return !caller.is_open(); });
    }
    return assign_slots();
  }

 private:
  struct Member {
    Link link;
    int local_rank = -1;  // Stays -1 if the rank starter does not say.
    std::string host_name;
    std::string cores;
  };

  static bool has_left(Link& link) { return link.receive() || !link.is_open(); }

  static bool is_remote(const Link& link) {
    return link.is_open() && !network::is_loopback(link.peer_address()) && link.peer_address() != link.own_address();
  }

  std::vector<int> absent_ranks() const {
    std::vector<int> ranks;
    for (int rank = 0; rank < external_.size; ++rank) {
      if (!members_.contains(rank)) ranks.push_back(rank);
    }
    return ranks;
  }

  void admit(Link link, const Message& hello) {
    if (hello.size() != 7 || hello[1] != key_) return;
    const int rank = std::stoi(hello[2]);
    if (std::stoi(hello[3]) != external_.size) {
      link.send(
          {"refusal", fmt::format("rank {} counts {} ranks, and rank 0 counts {}", rank, hello[3], external_.size)});
    } else if (members_.contains(rank)) {
      link.send({"refusal", fmt::format("another process, on {}, is already rank {}", members_[rank].host_name, rank)});
    } else {
      members_[rank] = {std::move(link), std::stoi(hello[4]), hello[5], hello[6]};
    }
  }

  /// Tells each follower its slot. It uses the links' addresses, which are known to connect the machines.
  RankTopology assign_slots() {
    RankTopology topology{.size = external_.size};
    const auto remote = std::ranges::find_if(members_, [](const auto& entry) { return is_remote(entry.second.link); });
    if (remote != members_.end()) topology.leader_address = remote->second.link.own_address();

    const auto address_of = [&](const Member& member) {
      return is_remote(member.link) ? member.link.peer_address() : topology.leader_address;
    };
    std::map<std::string, int> ranks_at;
    std::map<std::string, int> ranks_on_cores;
    for (const auto& [rank, member] : members_) ++ranks_on_cores[address_of(member) + member.cores];
    for (auto& [rank, member] : members_) {
      const std::string address = address_of(member);
      const int place = ranks_at[address]++;
      const RankSlot slot{rank, member.local_rank >= 0 ? member.local_rank : place,
                          ranks_on_cores[address + member.cores], member.host_name, address};
      (rank == 0 ? topology.own : topology.others).push_back(slot);
      if (rank == 0) continue;
      topology.links.emplace_back(std::move(member.link))
          .send({"seat", std::to_string(slot.local_rank), std::to_string(slot.core_sharers), address,
                 topology.leader_address});
    }
    return topology;
  }

  const ExternalRank& external_;
  std::string key_;
  std::vector<Link> callers_;      // Greeted, but not yet heard from.
  std::map<int, Member> members_;  // By rank, with the leader itself as 0.
};

/// Calls all of the leader's addresses at once. Returns the link that brings this job's greeting, if one does in time.
std::optional<Link> call(const LeaderContact& contact, Clock::duration limit) {
  std::vector<Link> links;
  for (const std::string& host : contact.hosts) {
    for (const int port : contact.ports) std::ranges::move(Link::dial(host, port), std::back_inserter(links));
  }
  for (const auto deadline = Clock::now() + limit; !links.empty() && Clock::now() < deadline;) {
    std::vector<int> descriptors;
    for (const Link& link : links) descriptors.push_back(link.descriptor());
    wait_for_input(descriptors, 100ms);
    for (Link& link : links) {
      const std::optional<Message> message = link.receive();
      if (message == greeting(contact.key)) return std::move(link);
      if (message) link = {};
    }
    std::erase_if(links, [](const Link& link) { return !link.is_open(); });
  }
  return std::nullopt;
}

}  // namespace

void WaitLimit::check(const std::function<Diagnostic()>& awaited) {
  const auto waited = Clock::now() - start_;
  if (waited > timeout_) {
    Diagnostic what = awaited();
    what.message = fmt::format("timed out after {} waiting for {}", in_seconds(timeout_), what.message);
    what.notes.emplace_back("ladon.rank_timeout_s sets how long a rank waits");
    throw Error(std::move(what));
  }
  if (waited > 15s && !std::exchange(has_reported_, true)) std::cerr << "Waiting for " + awaited().str() + '\n';
}

RankTopology accept_followers(const ExternalRank& external, const std::string& key, const Listener& listener,
                              const std::string& place, WaitLimit limit) {
  return Acceptor(external, key).accept_all(listener, place, limit);
}

std::optional<RankTopology> try_to_join(const ExternalRank& external, const LeaderContact& contact,
                                        std::chrono::milliseconds call_time, WaitLimit& limit) {
  std::optional<Link> link = call(contact, call_time);
  if (!link) return std::nullopt;
  link->send({"hello", contact.key, std::to_string(external.rank), std::to_string(external.size),
              std::to_string(external.local_rank.value_or(-1)), network::host_name(), this_process::core_mask()});
  std::optional<Message> answer;
  while (!(answer = link->receive())) {
    if (!link->is_open()) return std::nullopt;
    limit.check([] { return Diagnostic{"the other ranks to join rank 0, which names them"}; });
    wait_for_input({link->descriptor()}, 100ms);
  }
  if (answer->front() == "refusal")
    fail({}, answer->at(1), {"the rank and their number come from " + external.starter});
  RankTopology topology{.size = external.size, .leader_address = answer->at(4)};
  topology.own.push_back({external.rank, std::stoi(answer->at(1)), std::stoi(answer->at(2)), {}, answer->at(3)});
  topology.links.push_back(std::move(*link));
  return topology;
}

}  // namespace ladon
