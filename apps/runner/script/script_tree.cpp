#include "apps/runner/script/script_tree.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/compose/builtin.h"
#include "core/config/fail.h"
#include "core/config/formats/source.h"
#include "core/text/text.h"

namespace ladon {
namespace {

constexpr std::string_view schema_url = "structured:///";
constexpr std::array merge_markers = {"_replace_", "_delete_"};

/// The config of a launcher or a sweeper that ladon has and Hydra does not; null for any other path.
Value stand_in(const std::string& path) {
  if (path.ends_with("/basic.yaml") || (!path.starts_with("hydra/launcher/") && !path.starts_with("hydra/sweeper/")))
    return {};
  const auto file = std::ranges::find(builtin_files(), "schema/" + path, &BuiltinFile::path);
  return file != builtin_files().end() ? read_yaml(decode_source(std::string(file->text), path), Tags::types) : Value();
}

/// A value in a form that Hydra's grammar has. It has none for a map with a key that needs quotes.
std::string spell_for_hydra(const Value& value) {
  std::vector<std::string> parts;
  if (value.is_list()) {
    for (const Value& element : value.list()) parts.push_back(spell_for_hydra(element));
    return "[" + text::join(parts, ",") + "]";
  }
  if (value.is_map()) {
    for (const auto& [key, child] : value.map())
      parts.push_back(Element::exactly(key).text + ":" + spell_for_hydra(child));
    return "{" + text::join(parts, ",") + "}";
  }
  if (!value.is_string()) return Element::exactly(value).text;
  // Only the backslashes before a quote are escapes.
  std::string inside;
  std::size_t backslashes = 0;
  for (const char c : value.string()) {
    if (c == '\'') inside.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    inside += c;
  }
  return "'" + inside.append(backslashes, '\\') + "'";
}

bool has_only_plain_characters(const Override& override) {
  const std::string_view line = override.line();
  return std::ranges::all_of(line.substr(line.find('=') + 1), [](char c) {
    return text::is_letter(c) || text::is_digit(c) || text::is_one_of(c, "_.-+/");
  });
}

Value with_origins_of(const Value& own, Value theirs) {
  if (own == theirs && !own.is_map()) return own;
  if (!own.is_map() || !theirs.is_map()) {
    set_origins(theirs, own.origin());
    return theirs;
  }
  Value merged = Map();
  merged.set_origin(own.origin());
  for (const auto& [key, child] : theirs.map()) {
    const Value* known = own.map().find(key);
    merged.edit_map().set(key, known != nullptr ? with_origins_of(*known, child) : child);
  }
  return merged;
}

}  // namespace

std::vector<Override> overrides_of(const Composition& composition) {
  std::vector<Override> overrides;
  for (const char* kind : {"hydra", "task"}) {
    for (const Value& line : find_written(composition.root, {"hydra", "overrides", kind})->list())
      overrides.push_back(parse_override(line.string()));
  }
  return overrides;
}

Value tree_for_hydra(Repository& repository, const std::vector<Override>& overrides, const Map& stored) {
  Map files;
  Map store;
  Map stand_ins;
  for (const std::string& identity : repository.opened()) {
    if (const auto file = repository.sources().find(identity); file != repository.sources().end())
      files.set(identity, file->second->text);
    if (!identity.starts_with(schema_url)) continue;
    const std::string path = identity.substr(schema_url.size());
    if (const Value* entry = stored.find(path)) {
      store.set(path, *entry);
    } else if (Value content = stand_in(path); !content.is_null()) {
      stand_ins.set(path, std::move(content));
    }
  }
  List groups;
  for (const Override& override : overrides) {
    if (repository.is_group(override.key)) groups.emplace_back(override.key);
  }
  return Map{{"files", files}, {"groups", groups}, {"store", store}, {"stand_ins", stand_ins}};
}

List overrides_for_hydra(const Composition& composition) {
  List lines;
  for (const Override& override : overrides_of(composition)) {
    const bool is_zip = override.sweep() != nullptr && std::holds_alternative<Sweep::Zip>(override.sweep()->values);
    if (override.is_for_ladon() || override.key == "ladon" || is_zip) continue;
    const Value* value = override.value();
    if (std::holds_alternative<Extension>(override.term))
      value = find_written(composition.root, split_path(override.key));
    List spellings = {override.line()};
    if (value != nullptr && text::is_one_of('=', override.line()) && !has_only_plain_characters(override))
      spellings.emplace_back(override.prefix() + override.target() + "=" + spell_for_hydra(*value));
    lines.emplace_back(std::move(spellings));
  }
  return lines;
}

std::vector<std::string> unknown_to_hydra(const Repository& repository) {
  std::vector<std::string> notes;
  for (const std::string& identity : repository.opened()) {
    const auto file = repository.sources().find(identity);
    if (file == repository.sources().end()) continue;
    const Source& source = *file->second;
    if (!identity.ends_with(".yaml"))
      notes.push_back(fmt::format("Hydra reads only .yaml files, and so not {}", source.name));
    for (const char* marker : merge_markers) {
      if (source.text.find(std::string(marker) + ':') != std::string::npos)
        notes.push_back(fmt::format("{} has {}, which Hydra lacks", source.name, marker));
    }
  }
  return notes;
}

void refuse_merge_markers(const Value& values, const std::string& key) {
  if (!values.is_map()) return;
  for (const char* marker : merge_markers) {
    if (values.map().contains(marker))
      fail_at_key({}, key, fmt::format("only ladon has {}, and a script's config is built by Hydra", marker));
  }
  for (const auto& [name, child] : values.map()) refuse_merge_markers(child, child_key(key, name, false));
}

void adopt_values(Composition& job, const Value& values) {
  Value root = with_origins_of(job.root, values);
  for (const char* settings : {"hydra", "ladon"}) root.edit_map().set(settings, *job.root.map().find(settings));
  job.root = std::move(root);
}

}  // namespace ladon
