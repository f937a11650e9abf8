#pragma once

#include <filesystem>
#include <optional>

#include <ladon/job.h>

namespace ladon {

/// The metrics.json that a program writes in one attempt of its job. Create it before the program starts.
///
/// An earlier attempt's file stays in place, since a program that is resumed may read it. It counts only if the program
/// writes it again.
class ProgramResult {
 public:
  explicit ProgramResult(std::filesystem::path folder);

  /// The metrics that the program has written, or none. What the runner's own metrics.json would lose is first saved
  /// under another name. Throws Error if the file does not hold a JSON object.
  Metrics take() const;

 private:
  void set_earlier_file_aside() const;

  std::filesystem::path folder_;
  std::optional<std::filesystem::file_time_type> earlier_time_;
};

}  // namespace ladon
