#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/ranks/network.h"

namespace ladon {

/// How one rank's run came to an end.
struct RankExit {
  enum class Kind : std::uint8_t {
    finished,
    stopped,        ///< It called Job::stop.
    cut_short,      ///< A stop signal ended it, with no time for a checkpoint.
    threw,          ///< It threw any exception but a ConfigError.
    misconfigured,  ///< It threw a ConfigError.
    crashed,        ///< Its process ended without a report.
    halted,         ///< Its supervisor ended it, because of another rank.
    suspended,      ///< Its supervisor ended it while it was suspended (SIGSTOP).
  };

  /// Whether the other ranks may go on to their own ends.
  bool is_orderly() const { return kind == Kind::finished || kind == Kind::stopped; }

  network::Message to_message() const;
  static RankExit from_message(const network::Message& message);

  int rank = 0;
  Kind kind = Kind::finished;
  int signal = 0;  ///< The stop signal that it or its supervisor got.
  std::string message;

  // The rank's last operation on its Group, and how many collectives it had begun.
  std::string last_call;
  bool last_call_is_collective = false;
  std::uint64_t collectives = 0;
  std::chrono::milliseconds since_last_call{};
};

/// Names the rank whose failure has ended a job, and says why it failed.
class RankFailure : public std::runtime_error {
 public:
  RankFailure(int failed_rank, bool config_error, const std::string& message)
      : std::runtime_error(message), rank(failed_rank), is_config_error(config_error) {}

  int rank;
  bool is_config_error;
  int signal = 0;  ///< The stop signal that had come as well, if any.
};

/// One rank's failure makes its peers fail too. This finds the cause among the exits of all ranks, which are in the
/// order in which they became known, and throws it as RankFailure or Interrupted. It returns if all have finished.
void throw_cause(const std::vector<RankExit>& exits, std::chrono::milliseconds timeout);

/// "rank 1", "ranks 1, 2", and for many ranks only the first few.
std::string name_ranks(const std::vector<int>& ranks);
/// "2.5 s".
std::string in_seconds(std::chrono::milliseconds time);

}  // namespace ladon
