#include "apps/runner/job/handoff.h"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "core/config/fail.h"

namespace ladon {
namespace {

using namespace std::chrono_literals;

/// A record keeps its time to the microsecond.
std::int64_t whole_microseconds(std::chrono::system_clock::time_point time) {
  return std::chrono::floor<std::chrono::microseconds>(time).time_since_epoch().count();
}

}  // namespace

JobHandoff JobHandoff::from_words(const std::vector<std::string>& words) {
  return {{words.at(0), !words.at(1).empty(), !words.at(2).empty()},
          std::chrono::system_clock::time_point(std::chrono::microseconds(std::stoll(words.at(3))))};
}

std::vector<std::string> JobHandoff::to_words() const {
  return {start.folder.string(), start.is_resumed ? "resumed" : "", start.config_changed ? "changed" : "",
          std::to_string(whole_microseconds(started))};
}

JobRecord JobHandoff::await_record(std::chrono::milliseconds timeout) const {
  const auto deadline = std::chrono::steady_clock::now() + std::min<std::chrono::milliseconds>(timeout / 2, 1min);
  for (; std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(100ms)) {
    std::optional<JobRecord> record = JobRecord::read(start.folder);
    if (record && whole_microseconds(record->started) == whole_microseconds(started)) return std::move(*record);
  }
  fail({}, fmt::format("the run folder '{}' is not shared with {}", start.folder.string(), network::host_name()),
       {"set hydra.run.dir to a folder that all machines have at the same path"});
}

Composition adopt_config(JobRecord record, const Composition& own) {
  Composition adopted{std::move(record.root), own.scope};
  adopted.scope.now = record.started;
  for (const auto& [key, value] : own.root.map()) {
    if (Value* theirs = adopted.root.edit_map().find(key); theirs != nullptr && *theirs == value) *theirs = value;
  }
  return adopted;
}

}  // namespace ladon
