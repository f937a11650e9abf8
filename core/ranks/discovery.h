#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "core/ranks/external_rank.h"
#include "core/ranks/topology.h"

namespace ladon {

struct DiscoveryOptions {
  /// A file in a folder that all ranks share, or that folder. If it is empty, the followers find the leader at
  /// MASTER_ADDR, and without that through a file in the working folder.
  std::filesystem::path file;
  /// The job's command line. It tells this job's file from another's if the rank starter gives jobs no id.
  std::vector<std::string> command;
  std::chrono::milliseconds timeout{};
};

/// Returns when all the processes of a rank starter have found each other. Throws Error after the time-out, naming the
/// ranks that are missing, and ConfigError if the processes disagree about their ranks.
RankTopology discover_ranks(const ExternalRank& external, const DiscoveryOptions& options);

}  // namespace ladon
