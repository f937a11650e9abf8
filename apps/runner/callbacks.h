#pragma once

#include <memory>
#include <string>
#include <vector>

#include <ladon/callback.h>
#include <ladon/registry.h>

#include "apps/runner/runnable/runnable.h"
#include "core/compose/composer.h"

namespace ladon {

/// Whether an entry of hydra.callbacks names a target that ladon lacks, as those of a Python program do.
bool is_unknown_callback(const Config& node, const Registry& registry);

/// The objects of hydra.callbacks. No event throws: a callback's exception becomes a warning.
class Callbacks {
 public:
  /// Builds the callbacks, and throws if that fails. An unknown callback is left out with a warning, and all are
  /// left to a runnable that has its own Hydra.
  Callbacks(const Composition& composition, const Runnable& runnable);

  void run_start() const { start("on_run_start", &Callback::on_run_start); }
  void run_end() const {
    end("on_run_end", [this](Callback& callback) { callback.on_run_end(config_); });
  }
  void multirun_start() const { start("on_multirun_start", &Callback::on_multirun_start); }
  void multirun_end() const {
    end("on_multirun_end", [this](Callback& callback) { callback.on_multirun_end(config_); });
  }
  void job_start() const { start("on_job_start", &Callback::on_job_start); }
  void job_end(const JobOutcome& outcome) const {
    end("on_job_end", [&](Callback& callback) { callback.on_job_end(config_, outcome); });
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<Callback> callback;
  };
  using Event = std::function<void(Callback&)>;

  void start(const char* name, void (Callback::*event)(const Config&)) const;
  void end(const char* name, const Event& event) const;
  static void notify(const Entry& entry, const char* name, const Event& event);

  Config config_;
  std::vector<Entry> entries_;
};

}  // namespace ladon
