#pragma once

#include <exception>
#include <functional>
#include <optional>

#include <ladon/group.h>

#include "core/process/signals.h"
#include "core/ranks/rank_exit.h"
#include "core/ranks/topology.h"

namespace ladon {

class RankProcesses;

/// Forks this process's ranks and watches them, together with the supervisors of the job's other ranks. While it lives,
/// stop signals are passed on to the ranks.
///
/// A fork has only the calling thread, so use it before anything has started a thread pool.
class Supervisor {
 public:
  /// What one rank's process runs. The rendezvous that it gets has no device yet.
  using RankBody = std::function<void(const RankSlot&, Rendezvous)>;
  /// What the leader tells the followers so that they can run their ranks. The supervisors only pass it on.
  using Handoff = std::vector<std::string>;

  /// A leader that `may_restart` the ranks waits longer for the followers to end theirs.
  explicit Supervisor(RankTopology& topology, bool may_restart = false)
      : topology_(topology), may_restart_(may_restart) {}

  /// In the leader: runs all ranks once, and returns when all have finished. Otherwise it ends the rest, and throws
  /// RankFailure or Interrupted.
  void lead(const Handoff& handoff, std::chrono::milliseconds timeout, const RankBody& body);

  /// In a follower: runs this process's rank each time that the leader runs all, and then returns or throws as
  /// the leader's verdict says. It throws RankFailure if the leader's process is gone.
  void follow(const std::function<RankBody(const Handoff&)>& prepare);

 private:
  /// The first stop signal that this process has got, or 0.
  int signal();
  void start_ranks(RankProcesses& processes, Rendezvous common, std::optional<network::Listener> listener,
                   const RankBody& body);
  void run_own_rank(const network::Message& start, const RankBody& body);
  void wait() const;

  RankTopology& topology_;
  bool may_restart_;
  HeldSignals signals_;
};

/// In the leader, when the job is over: tells the followers how it ended. `failure` is null for a success.
void send_verdict(const RankTopology& topology, const std::exception_ptr& failure);

}  // namespace ladon
