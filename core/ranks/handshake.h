#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <ladon/error.h>

#include "core/ranks/external_rank.h"
#include "core/ranks/topology.h"

// How the leader and its followers connect, once the followers know where to call. The leader speaks first, and a
// follower answers only the greeting of its own job. So another program behind a busy port or a stale file is sent
// nothing.
//
//   leader:   greeting VERSION DIGEST-OF-KEY
//   follower: hello KEY RANK SIZE LOCAL-RANK HOST-NAME CORES
//   leader:   seat LOCAL-RANK CORE-SHARERS ADDRESS LEADER-ADDRESS, once all have come; or refusal WHY

namespace ladon {

/// The version of these messages, and of the file that holds the leader's address.
inline constexpr int handshake_version = 1;

/// How to reach the leader.
struct LeaderContact {
  std::string key;  ///< Tells this job's processes from another's.
  std::vector<std::string> hosts;
  std::vector<int> ports;
};

/// The time limit of a wait, which starts when this is made.
class WaitLimit {
 public:
  explicit WaitLimit(std::chrono::milliseconds timeout) : timeout_(timeout) {}

  /// Throws Error once the time is up. Before that, a long wait is reported once on standard error. `awaited` gives the
  /// words that follow "waiting for".
  void check(const std::function<Diagnostic()>& awaited);

 private:
  std::chrono::milliseconds timeout_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool has_reported_ = false;
};

/// The leader's side: returns when every follower has joined. `place` says where the leader waits, for messages.
RankTopology accept_followers(const ExternalRank& external, const std::string& key, const network::Listener& listener,
                              const std::string& place, WaitLimit limit);

/// A follower's side. Empty if no leader greets it within `call_time`, or if the leader leaves before all have joined,
/// as the leader of an earlier start may. Throws ConfigError if the leader refuses this rank.
std::optional<RankTopology> try_to_join(const ExternalRank& external, const LeaderContact& contact,
                                        std::chrono::milliseconds call_time, WaitLimit& limit);

}  // namespace ladon
