#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/sweep/curves/curve_reader.h"

namespace ladon {

/// Follows the curves that a running job writes. While the file only grows, a look costs as much as its new rows.
class CurveFollower {
 public:
  using Points = std::map<std::string, std::vector<Curves::Point>>;

  /// A file that is in the job's `folder` already may be another run's, so it counts only once it changes.
  /// `step_name` is passed on to CurveReader.
  CurveFollower(std::filesystem::path folder, std::string step_name);

  /// The points of the whole rows that are new, by their column. Earlier points may come again, and all of them do if
  /// the file was written anew.
  Points look();
  /// The same after the job has ended, when a last row needs no line break.
  Points last_look();
  /// Has the next look give all points again.
  void rewind();

  /// Whether the file lacks the column `step_name`, or has not been read.
  bool lacks_chosen_step() const { return !reader_ || !reader_->has_chosen_step(); }

 private:
  struct Version {
    std::filesystem::path file;
    std::uint64_t size = 0;
    std::filesystem::file_time_type time;
    bool operator==(const Version&) const = default;
  };

  void find_file();
  Version version() const;
  Points read(bool is_complete);

  std::filesystem::path folder_;
  std::string step_name_;
  std::filesystem::path file_;
  std::chrono::steady_clock::time_point next_search_;
  Version stale_;
  Version seen_;

  std::optional<CurveReader> reader_;  // Has read the file up to offset_.
  std::uint64_t offset_ = 0;
  std::string landmarks_;  // The bytes at the file's start and before offset_, which show whether it has only grown.
};

}  // namespace ladon
