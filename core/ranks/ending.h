#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/ranks/network.h"

namespace ladon {

/// How one rank's run came to an end.
struct Ending {
  enum class Kind : std::uint8_t {
    finished,
    stopped,        ///< By Job::stop.
    cut_short,      ///< By a stop signal, with no time for a checkpoint.
    threw,          ///< Any exception but a ConfigError.
    misconfigured,  ///< A ConfigError.
    crashed,        ///< Gone without a word.
    halted,         ///< By its supervisor, because of another rank.
    suspended,      ///< The same, and it had not been running.
  };

  /// Whether the other ranks may go on to their own ends.
  bool is_orderly() const { return kind == Kind::finished || kind == Kind::stopped; }

  network::Message to_message() const;
  static Ending from_message(const network::Message& message);

  int rank = 0;
  Kind kind = Kind::finished;
  int signal = 0;  ///< The stop signal that it or its supervisor got.
  std::string message;

  // What it had asked of its group.
  std::string last_call;
  bool last_call_is_collective = false;
  std::uint64_t collectives = 0;
  std::chrono::milliseconds since_last_call{};
};

/// The rank at fault.
class RankFailure : public std::runtime_error {
 public:
  RankFailure(int failed_rank, bool config_error, const std::string& message)
      : std::runtime_error(message), rank(failed_rank), is_config_error(config_error) {}

  int rank;
  bool is_config_error;
  int signal = 0;  ///< The stop signal that had come as well, if any.
};

/// One rank's failure makes its peers fail too. This finds the cause among the endings of all, which are in the order
/// in which they became known, and throws it as RankFailure or Interrupted. It returns if all have finished.
void throw_cause(const std::vector<Ending>& endings, std::chrono::milliseconds timeout);

/// "rank 1", "ranks 1, 2", with only the first few of many.
std::string name_ranks(const std::vector<int>& ranks);
/// "2.5 s".
std::string in_seconds(std::chrono::milliseconds time);

}  // namespace ladon
