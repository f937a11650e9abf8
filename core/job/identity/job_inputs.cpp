#include "core/job/identity/job_inputs.h"

#include <variant>

#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/job/identity/data_digest.h"
#include "core/process/descriptor.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

Map digests_as_map(const JobInputs::Digests& digests) {
  Map map;
  for (const auto& [name, digest] : digests) {
    if (text::find_invalid_utf8(name) == std::string::npos) map.set(name, digest);
  }
  return map;
}

List names_as_list(const std::set<std::string>& names) {
  List list;
  for (const std::string& name : names) list.emplace_back(text::to_utf8(text::code_points(name)));
  return list;
}

}  // namespace

std::optional<JobInputs> JobInputs::read(const fs::path& folder) try {
  if (std::error_code ignored; !fs::exists(folder / file, ignored)) return std::nullopt;
  const Value stored = parse_json(read_file(folder / file));
  JobInputs inputs;
  for (const auto& [field, content] : stored.map()) {
    if (field == "variables" || field == "files") {
      for (const auto& [name, digest] : content.map())
        (field == "files" ? inputs.files : inputs.variables)[name.string()] = digest.string();
    } else if (field == "declared" || field == "changed_midway") {
      for (const Value& name : content.list())
        (field == "declared" ? inputs.declared : inputs.changed_midway).insert(name.string());
    }
  }
  return inputs;
} catch (const Error&) {
  return std::nullopt;
} catch (const std::bad_variant_access&) {
  return std::nullopt;
}

void JobInputs::write(const fs::path& folder) const {
  replace_file(folder / file,
               to_json(Map{{"variables", digests_as_map(variables)},
                           {"files", digests_as_map(files)},
                           {"declared", names_as_list(declared)},
                           {"changed_midway", names_as_list(changed_midway)}}),
               variables.empty() ? Readers::anyone : Readers::owner);
}

std::string Change::variable_subject(const std::string& name) {
  return "the environment variable " + text::printable(name);
}

std::string Change::file_subject(const std::string& path) { return fmt::format("'{}'", text::printable(path)); }

std::string digest_of_variable(const char* value) { return value != nullptr ? text::stable_digest(value) : ""; }

JobInputs::Digests PresentInputs::files(const JobInputs& earlier) {
  JobInputs::Digests present;
  for (const auto& [path, old_digest] : earlier.files) {
    const auto [known, is_new] = digests_.try_emplace(path);
    if (is_new) known->second = digest_of_data(start_folder_ / path);
    if (known->second) present[path] = *known->second;
  }
  return present;
}

std::vector<Change> PresentInputs::changes_since(const JobInputs& earlier, const JobInputs::Digests& variables) {
  std::vector<Change> changes;
  for (const auto& [name, digest] : earlier.variables) {
    if (variables.contains(name) && variables.at(name) != digest) changes.push_back({Change::variable_subject(name)});
  }
  for (const auto& [path, digest] : files(earlier)) {
    if (earlier.files.at(path) != digest)
      changes.push_back({Change::file_subject(path), earlier.declared.contains(path)});
  }
  return changes;
}

}  // namespace ladon
