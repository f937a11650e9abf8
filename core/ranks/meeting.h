#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "core/ranks/network.h"
#include "core/ranks/outside_launcher.h"

namespace ladon {

/// Where one rank runs.
struct Seat {
  int rank = 0;
  int local_rank = 0;
  int core_sharers = 1;  ///< How many ranks may run on the same cores, this one included.
  std::string host_name;
  std::string address = network::loopback;  ///< Where the other ranks can reach it.
};

/// The processes that supervise one job. Without an outside launcher that is one, which forks all ranks. With one,
/// each process that it started forks a single rank, and has a link to rank 0's, the leader.
struct Crew {
  /// One process with `size` ranks.
  static Crew local(int size);

  bool leads() const { return own.front().rank == 0; }

  int size = 1;
  std::string leader_address = network::loopback;
  std::vector<Seat> own;     ///< The ranks that this process forks.
  std::vector<Seat> others;  ///< In the leader, all the rest.
  /// In the leader, one for each of `others`. Elsewhere, the one to the leader.
  std::vector<network::Link> links;
};

struct MeetingOptions {
  /// A file in a folder that all ranks share, or that folder. If empty, the ranks meet at MASTER_ADDR, and without
  /// that through a file in the working folder.
  std::filesystem::path file;
  /// Tells this job's file from another's where the launcher gives no job an id.
  std::vector<std::string> command;
  std::chrono::milliseconds timeout{};
};

/// Returns when all of the launch's processes have found each other. Throws Error after the time-out, naming who is
/// missing, and ConfigError if they disagree about their ranks.
Crew meet(const Launch& launch, const MeetingOptions& options);

}  // namespace ladon
