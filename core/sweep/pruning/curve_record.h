#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <ladon/launcher.h>

#include "core/sweep/curves/curves.h"

namespace ladon {

/// The curve by which a job is judged, kept as `.ladon/jobs/N.curve` in its sweep's folder for the other jobs to read.
/// The file has a header line, and then a line "STEP VALUE" for each point. Only the job writes it.
struct CurveRecord {
  /// What the numbers mean. Curves with different headers are not compared.
  std::string header;
  std::vector<Curves::Point> points;

  static std::filesystem::path file(const std::filesystem::path& sweep, JobNumber job);
  /// Empty if the file is missing.
  static CurveRecord read(const std::filesystem::path& file);
  /// Replaces the file atomically.
  void write(const std::filesystem::path& file) const;

  /// Adds a point beyond the last one, if the steps since the first have grown by 2%. That bounds a curve to about 120
  /// points for each tenfold of its rows. Returns whether it has added the point.
  bool add(Curves::Point point);
};

}  // namespace ladon
