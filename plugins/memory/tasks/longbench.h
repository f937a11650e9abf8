#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/fields.h>
#include <ladon/memory/task.h>

namespace ladon::memory {

/// The metric, the limits and ladon's template for the LongBench task of that name, if there is one. NAME_e, of
/// LongBench-E, has the rules of NAME. The tasks that LongBench scores on segmented Chinese are `by_characters`.
std::optional<Task> longbench_task(std::string_view name);
std::vector<std::string> longbench_names();

/// Where the tasks `lb/NAME` come from.
struct LongBench {
  std::optional<std::filesystem::path> path;
  std::string repository = "zai-org/LongBench";
  std::string revision = "main";
  std::optional<std::filesystem::path> templates;
  double test_fraction = 0.25;
  bool chinese_by_characters = false;

  // Both throw Error. `name` is one that longbench_task knows.
  Task task(const std::string& name) const;
  std::vector<Record> records(const std::string& name) const;
};

void describe(Fields& field, LongBench& longbench);

}  // namespace ladon::memory
