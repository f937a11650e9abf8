#include "core/sweep/report/log_excerpt.h"

#include <cstdlib>
#include <optional>
#include <set>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "core/config/interpolation/variables.h"
#include "core/job/identity/job_inputs.h"
#include "core/process/descriptor.h"
#include "core/process/job_command.h"
#include "core/sweep/log_tail.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// The variables whose values may be in a log. Empty if one of them could not be found there.
std::optional<std::set<std::string>> variables_to_hide(const fs::path& folder, const StoredConfig& config,
                                                       Readers readers) {
  // A job that names a variable that is set keeps its log private. Release 0.1 did not, and recorded no inputs.
  if (readers == Readers::anyone && fs::exists(folder / JobInputs::file)) return std::set<std::string>();
  std::set<std::string> names = named_variables(config.composition.whole());
  const std::optional<JobInputs> inputs = JobInputs::read(folder);
  if (!inputs)
    return names.empty() && config.command.find("oc.env") == std::string::npos ? std::optional(names) : std::nullopt;

  for (const auto& [name, digest] : inputs->variables) {
    if (!digest.empty() && digest != digest_of_variable(std::getenv(name.c_str()))) return std::nullopt;
    names.insert(name);
  }
  for (const std::string& name : names) {
    // The excerpt may start within a value of several lines. A variable that only a setting names has no digest.
    const char* value = std::getenv(name.c_str());
    if (value != nullptr ? std::string_view(value).find_first_of("\r\n") != std::string_view::npos
                         : !inputs->variables.contains(name))
      return std::nullopt;
  }
  return names;
}

}  // namespace

LogExcerpt LogExcerpt::of(const fs::path& folder, const StoredConfig& config, std::size_t most_bytes) {
  for (const std::string& name : {std::string(output_file), config.log_name()}) {
    try {
      const std::vector<std::string> lines = log_tail(folder / name, most_bytes);
      if (lines.empty()) continue;
      const Readers readers = readers_of(folder / name);
      const std::optional<std::set<std::string>> hidden = variables_to_hide(folder, config, readers);
      if (hidden && hidden->empty()) return {name, text::join(lines, "\n"), readers};
      // A single line may have lost its start, and with it the start of a value.
      if (hidden && (lines.size() > 1 || fs::file_size(folder / name) <= most_bytes))
        return {name, hide_variables(text::join(lines, "\n"), *hidden), readers};
      return {name, "Left out, since it may hold a value from the environment that the report could not hide."};
    } catch (const std::runtime_error& error) {
      return {name, error.what()};
    }
  }
  return {};
}

}  // namespace ladon
