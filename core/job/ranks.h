#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include <ladon/group.h>

namespace ladon {

/// The rank that failed first.
class RankFailure : public std::runtime_error {
 public:
  RankFailure(int failed_rank, bool config_error, const std::string& message)
      : std::runtime_error(message), rank(failed_rank), is_config_error(config_error) {}

  int rank;
  bool is_config_error;
};

/// A signal asked ladon to stop, and the ranks have been ended.
class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(int number);

  int signal;
};

/// Runs `body` in `count` forked processes, and returns when all have. If one fails, or SIGINT, SIGTERM or SIGHUP
/// comes, it ends the rest and throws one of the above. No rank outlives this call, or this process.
///
/// A fork has only the calling thread, so call it before anything has started a thread pool. The rendezvous is on
/// loopback, and lacks only its timeout.
void run_ranks(int count, const std::function<void(Rendezvous)>& body);

}  // namespace ladon
