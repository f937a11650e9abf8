#pragma once

#include <exception>
#include <functional>
#include <optional>

#include <ladon/group.h>

#include "core/process/signals.h"
#include "core/ranks/ending.h"
#include "core/ranks/meeting.h"

namespace ladon {

class RankProcesses;

/// Forks this process's ranks and watches over them, along with the supervisors of the other ranks. While it lives,
/// the stop signals go to the ranks.
///
/// A fork has only the calling thread, so use it before anything has started a thread pool.
class Supervisor {
 public:
  /// The life of one rank. Its rendezvous lacks the device.
  using Body = std::function<void(const Seat&, Rendezvous)>;
  /// What the other processes need to know to run their ranks.
  using Briefing = std::vector<std::string>;

  /// A leader that `may_restart` the ranks waits longer for the other processes to end theirs.
  explicit Supervisor(Crew& crew, bool may_restart = false) : crew_(crew), may_restart_(may_restart) {}

  /// In the leader: runs all ranks once, and returns when all have finished. Otherwise it ends the rest, and throws
  /// RankFailure or Interrupted.
  void lead(const Briefing& briefing, std::chrono::milliseconds timeout, const Body& body);

  /// Elsewhere: runs this process's rank each time that the leader runs all, and then returns or throws as
  /// dismiss() was told. It throws RankFailure if the leader's process is gone.
  void follow(const std::function<Body(const Briefing&)>& prepare);

  /// The first stop signal that this process has got, or 0.
  int signal();

 private:
  void start_ranks(RankProcesses& processes, Rendezvous common, std::optional<network::Listener> listener,
                   const Body& body);
  void attend(const network::Message& start, const Body& body);
  void wait() const;

  Crew& crew_;
  bool may_restart_;
  HeldSignals signals_;
};

/// In the leader, when the job is over: tells the other processes how it ended. `failure` is null for a success.
void dismiss(const Crew& crew, const std::exception_ptr& failure);

}  // namespace ladon
