#pragma once

#include <chrono>
#include <string>
#include <vector>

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
  int rank = 0;
  int size = 1;
  std::string host;  ///< Where rank 0 listens. When this is a loopback address, so must all other sockets be.
  int port = 0;
  int listener = -1;  ///< In rank 0, a socket that already listens there. The group owns it.
  std::chrono::milliseconds timeout{};
};

}  // namespace ladon
