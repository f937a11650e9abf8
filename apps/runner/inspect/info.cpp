// The tables have Hydra's layout, so that a tree's can be compared with diff.

#include <algorithm>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/inspect/inspect.h"
#include "core/config/python/spelling.h"
#include "core/text/text.h"
#include "registry/catalog.h"

namespace ladon {
namespace {

using Row = std::vector<std::string>;

std::string heading(std::string_view title) { return fmt::format("{}\n{}\n", title, std::string(title.size(), '*')); }

/// The first row is the header, and `header_end` follows it.
std::string table(std::string_view title, const std::vector<Row>& rows, std::string_view header_end = "") {
  std::vector<std::size_t> widths(rows[0].size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], text::code_points(row[i]).size());
  }
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string& line = lines.emplace_back("|");
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format(" {:<{}} |", row[i], widths[i]);
  }
  lines[0] += header_end;
  const std::string rule(lines[0].size(), '-');
  lines.insert(lines.begin() + 1, rule);
  lines.push_back(rule);
  return "\n" + heading(title) + text::join(lines, "\n") + "\n";
}

std::string path_of(const DefaultsNode& node) {
  if (!node.entry.path.empty()) return node.entry.config_path();
  return node.file == nullptr ? "<root>" : "_dummy_empty_config_";
}

std::string defaults_list(const DefaultsTree& tree) {
  std::vector<Row> rows = {{"Config path", "Package", "_self_", "Parent"}};
  for (const auto& [node, parent, is_self] : tree.steps()) {
    if (!node->entry.path.empty())
      rows.push_back({path_of(*node), node->package, python::str(is_self), path_of(*parent)});
  }
  return table("Defaults List", rows, " ");
}

std::string label(const DefaultsNode& node, const DefaultsNode& parent) {
  const DefaultsEntry& entry = node.entry;
  if (entry.is_self()) return parent.entry.parent_group.empty() ? "_self_" : parent.entry.parent_group + "/_self_";
  if (!entry.is_group) return path_of(node);
  return entry.override_key() + ": " + (entry.choice.is_null() ? "null" : entry.choice.string());
}

void draw(const DefaultsNode& node, const DefaultsNode& parent, std::size_t indent, std::string& out) {
  out += std::string(indent, ' ') + label(node, parent) + (node.children.empty() ? "\n" : ":\n");
  for (const DefaultsNode& child : node.children) draw(child, node, indent + 2, out);
}

std::string defaults_tree(const DefaultsTree& tree) {
  std::string out = "\n" + heading("Defaults Tree");
  draw(tree.root, tree.root, 0, out);
  return out;
}

std::string search_path(const Repository& repository) {
  std::vector<Row> rows = {{"Provider", "Search path"}};
  for (const SearchEntry& entry : repository.search_path()) rows.push_back({entry.provider, entry.url});
  return table("Config search path", rows);
}

std::string plugins(const Registry& registry) {
  Catalog& catalog = *Catalog::of(registry);
  std::vector<Row> rows = {{"Library", "Targets"}};
  for (const Manifest& manifest : catalog.manifests())
    rows.push_back({manifest.library.string(), std::to_string(manifest.targets.size())});
  std::string out = table("Plugins", rows);
  for (const std::string& fault : catalog.faults()) out += fault + "\n";
  return out;
}

}  // namespace

std::string info(Composer& composer, const std::vector<Override>& overrides, const Registry& registry,
                 const std::string& part) {
  if (part == "plugins") return plugins(registry);
  const DefaultsTree tree = composer.defaults(overrides);
  if (part == "searchpath") return search_path(composer.repository());
  if (part == "defaults") return defaults_list(tree);
  if (part == "defaults-tree") return defaults_tree(tree);
  return (part == "config" ? "" : plugins(registry)) + search_path(composer.repository()) + defaults_tree(tree) +
         defaults_list(tree) + heading("Config") + to_yaml(composer.compose(overrides).job().written()) + "\n";
}

}  // namespace ladon
