#pragma once

#include <vector>

#include "core/compose/composer.h"
#include "registry/catalog.h"

namespace ladon {

/// The settings that a sweep reads once for all of its jobs. A swept option or an interpolation can give a job another
/// value, which would have no effect.
class SharedSettings {
 public:
  struct Conflicts {
    std::vector<Diagnostic> faults;    ///< In how the jobs are drawn or run.
    std::vector<Diagnostic> warnings;  ///< In how they are ranked and logged.
  };

  /// The launcher is built from `first_job`, so that the swept options can choose it. The rest is read from `base`.
  SharedSettings(const Composition& base, const Composition& first_job, Catalog& catalog);

  Conflicts compare(const Composition& job) const;
  /// Whether the sweep's launcher reads settings from each job, and `job` has chosen that launcher.
  bool has_own_launcher_settings(const Composition& job) const;

 private:
  Config base_;
  Config first_job_;
  std::vector<std::string> free_keys_;  // Each job's own, or without any effect.
  bool launcher_reads_jobs_ = false;
};

}  // namespace ladon
