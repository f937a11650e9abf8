#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/config.h>

namespace ladon {

/// The ranks of one job. One process is a group of one, so code that uses a group needs no single-process branch.
/// Every rank must make the same calls in the same order. A call throws when a peer dies or stays silent too long.
class Group {
 public:
  virtual ~Group() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  virtual void barrier() = 0;
  /// Rank 0's bytes, on every rank. What the others pass is dropped.
  virtual std::string broadcast(std::string bytes) = 0;
  /// Every rank's bytes, in the order of the ranks. They may differ in length.
  virtual std::vector<std::string> all_gather(std::string bytes) = 0;
  /// The largest of the ranks' numbers. The default uses all_gather. Job::should_stop calls it at every step, so a
  /// backend may want to override it with something faster.
  virtual int largest(int number);
};

/// The group of a job that runs in one process.
class SoloGroup final : public Group {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void barrier() override {}
  std::string broadcast(std::string bytes) override { return bytes; }
  std::vector<std::string> all_gather(std::string bytes) override { return {std::move(bytes)}; }
};

/// How the ranks find each other. For `backend: NAME` the runner builds the Group target `ladon.backend.NAME`, with
/// this as its argument `rendezvous`.
struct Rendezvous {
  enum class Call : bool { collective, point_to_point };

  int rank = 0;
  int size = 1;
  std::string host;  ///< The address where rank 0 listens.
  int port = 0;
  int listener = -1;  ///< In rank 0, a socket that already listens on `port`. The group owns it.
  std::chrono::milliseconds timeout{};
  /// Where the other ranks can reach this one. It is a loopback address unless the job spans machines.
  std::string address = host;
  int local_rank = rank;         ///< Among the ranks of this machine.
  std::optional<Config> device;  ///< The config's `device`, if that names one.
  /// A group calls this at the start of each operation, such as "all_reduce" or "recv from rank 1", so that the error
  /// after a time-out can say which rank waited for which, and in what operation.
  std::function<void(std::string_view name, Call kind)> announce = [](std::string_view, Call) {};
};

}  // namespace ladon
