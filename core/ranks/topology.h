#pragma once

#include <string>
#include <vector>

#include "core/ranks/network.h"

namespace ladon {

/// Where one rank runs.
struct RankSlot {
  int rank = 0;
  int local_rank = 0;
  int core_sharers = 1;  ///< How many ranks may run on the same cores, this one included.
  std::string host_name;
  std::string address = network::loopback;  ///< Where the other ranks can reach it.
};

/// Where a job's ranks run, as one of their supervisors sees it. Usually a single supervisor forks all ranks. Under a
/// rank starter (external_rank.h), every process that was started supervises one rank. Rank 0's supervisor is the
/// leader, and each of the others is a follower with a link to it.
struct RankTopology {
  /// One supervisor with `size` ranks.
  static RankTopology local(int size) {
    RankTopology topology{.size = size};
    for (int rank = 0; rank < size; ++rank) topology.own.push_back({rank, rank, size, network::host_name()});
    return topology;
  }

  bool is_leader() const { return own.front().rank == 0; }

  int size = 1;
  std::string leader_address = network::loopback;
  std::vector<RankSlot> own;     ///< The ranks that this process forks.
  std::vector<RankSlot> others;  ///< The followers' ranks. Only the leader knows them.
  /// The leader has a link for each of `others`, and a follower has one to the leader.
  std::vector<network::Link> links;
};

}  // namespace ladon
