#include "core/compose/missing_config.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// For the common slips in writing an entry.
std::string advise_on_form(const DefaultsEntry& entry, const std::string& name, Repository& repository) {
  if (entry.is_group)
    return entry.choice == "" ? fmt::format("to leave the group out, write '~{}'", entry.override_key()) : "";
  if (!entry.origin.source) return "";
  if (name == "self" || name == "_self" || name == "self_") return "did you mean '_self_'?";
  if (text::is_one_of(':', name) || text::is_one_of('=', name))
    return "a group's entry is 'GROUP: OPTION', with a space after the colon";
  if (repository.is_group(entry.config_path())) return fmt::format("that is a group; write '{}: OPTION'", entry.path);
  for (const std::string& group : repository.groups()) {
    if (std::ranges::binary_search(repository.options(group), name))
      return fmt::format("did you mean '{}: {}'?", group, name);
  }
  return "";
}

/// Whether a folder has a script or a package. One that cannot be read has neither.
bool has_python(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator item(folder, error); item != fs::directory_iterator(); item.increment(error)) {
    if (item->path().extension() == ".py" || fs::exists(item->path() / "__init__.py", error)) return true;
  }
  return false;
}

/// Looks in the tree, beside it, and in a `src` beside it. For `configs/training`, it looks beside `configs` too.
bool has_python_beside(const fs::path& tree) {
  std::error_code ignored;
  fs::path folder = fs::canonical(tree, ignored);
  if (folder.empty()) return false;
  if (has_python(folder)) return true;
  for (folder = folder.parent_path();; folder = folder.parent_path()) {
    // The folder of temporary files is nobody's project.
    if (fs::equivalent(folder, fs::temp_directory_path(ignored), ignored)) return false;
    if (has_python(folder) || has_python(folder / "src")) return true;
    const std::string name = folder.filename().string();
    if (!name.starts_with("conf") && !name.starts_with("cfg")) return false;
  }
}

}  // namespace

void refuse_missing_config(const DefaultsEntry& entry, Repository& repository) {
  const std::string path = entry.config_path();
  const std::size_t slash = path.rfind('/');
  const std::string group = slash == std::string::npos ? "" : path.substr(0, slash);
  const std::string name = path.substr(slash + 1);
  const std::string bare_name = name.ends_with(".yaml") ? name.substr(0, name.rfind('.')) : name;

  std::vector<std::string> folders;
  for (const SearchEntry& stop : repository.search_path()) {
    if (stop.kind == SearchEntry::Kind::folder) folders.push_back(stop.folder.string());
  }
  std::vector<std::string> notes = {
      suggest(bare_name, repository.options(group), group.empty() ? "configs" : "options")};
  if (!group.empty() && !repository.is_group(group)) {
    const std::size_t last = group.rfind('/');
    const auto siblings = repository.subgroups(last == std::string::npos ? "" : group.substr(0, last));
    notes = {fmt::format("there is no group '{}'", group), did_you_mean(group.substr(last + 1), siblings)};
  }
  notes.insert(notes.begin(), advise_on_form(entry, name, repository));
  notes.push_back(folders.empty() ? "there is no config folder; name one with --config-path"
                                  : "looked in " + text::join(folders, ", "));
  notes.push_back(repository.advice_on_missing_config);
  if (!repository.has_python_store && std::ranges::any_of(folders, has_python_beside)) {
    notes.emplace_back("it may live in a ConfigStore of the Python code beside this tree, which ladon does not run");
    notes.push_back(fmt::format("if so, run python -m ladon SCRIPT, or write its keys into {}{}.yaml",
                                path.substr(0, slash + 1), bare_name));
  }
  fail(entry.is_group ? entry.choice.origin() : entry.origin, fmt::format("there is no config '{}'", path),
       std::move(notes));
}

}  // namespace ladon
