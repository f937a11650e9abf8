#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/job/identity/checkout.h"

namespace ladon {

/// The versions of the code that a job or a sweep was started and resumed with. They are kept in files that only their
/// owner can read: `versions.json`, and `N.patch` if version N, counted from 1, had uncommitted changes.
class CodeRecord {
 public:
  static constexpr const char* of_job = ".ladon/code";
  /// A sweep and one of its jobs may share a run folder.
  static constexpr const char* of_sweep = ".ladon/sweep-code";

  struct Entry {
    double since = 0;  ///< In seconds since the epoch.
    CodeVersion version;
  };

  /// What add_present has found.
  struct Report {
    /// A sentence for the log, or empty outside a checkout.
    std::string summary;
    /// The result of compare_code with the version before.
    std::string change;
    bool is_change_certain = false;
  };

  /// A record that is absent, damaged or another user's has no entries.
  explicit CodeRecord(std::filesystem::path folder);

  const std::vector<Entry>& entries() const { return entries_; }
  /// The version that was the latest at that time.
  std::optional<CodeVersion> at(double time) const;
  std::optional<CodeVersion> latest() const;

  /// Adds the state of the checkout around `working_folder`, and compares it with `earlier`. A failure is only
  /// reported, since it is no reason to refuse a job.
  Report add_present(const std::filesystem::path& working_folder, const std::optional<CodeVersion>& earlier);

 private:
  std::filesystem::path patch_file() const;
  void add(const Checkout& checkout);

  std::filesystem::path folder_;
  std::vector<Entry> entries_;
};

/// Empty if the two have the same files. Otherwise "differs (HOW)", or "may differ (WHY)".
std::string compare_code(const CodeVersion& one, const CodeVersion& other);

}  // namespace ladon
