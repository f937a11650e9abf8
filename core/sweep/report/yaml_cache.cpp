#include "core/sweep/report/yaml_cache.h"

#include <algorithm>
#include <vector>

#include <ladon/error.h>
#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/text/text.h"

namespace ladon {
namespace {

/// Deeper entries are parsed whole.
constexpr int deepest_cut = 8;

std::size_t indentation(std::string_view line) { return std::min(line.find_first_not_of(' '), line.size()); }

bool starts_with_indicator(std::string_view content, char indicator) {
  return content.size() > 1 && content[0] == indicator && text::is_one_of(content[1], " \n");
}

/// Cuts a block into the entries of its map, or the items of its list. A list in a map is as far indented as its key,
/// and so is the `:` after a long key.
std::vector<std::string_view> cut_into_entries(std::string_view block) {
  const std::size_t indent = indentation(block);
  const bool is_list = starts_with_indicator(block.substr(indent), '-');
  std::vector<std::string_view> entries;
  std::size_t start = 0;
  for (std::size_t at = block.find('\n'); at != std::string_view::npos && ++at < block.size();
       at = block.find('\n', at)) {
    if (at + indent >= block.size() || block[at + indent] == ' ' || indentation(block.substr(at)) != indent) continue;
    const std::string_view content = block.substr(at + indent);
    if (content[0] == '\n' || starts_with_indicator(content, ':') || starts_with_indicator(content, '-') != is_list)
      continue;
    entries.push_back(block.substr(start, at - start));
    start = at;
  }
  entries.push_back(block.substr(start));
  return entries;
}

/// Whether the line is a simple key whose value is the block below it.
bool opens_block(std::string_view line) {
  line.remove_prefix(indentation(line));
  return line.ends_with(":\n") && std::ranges::all_of(line.substr(0, line.size() - 2), text::is_word);
}

}  // namespace

Value YamlCache::load(const std::filesystem::path& file) try {
  return parse_block(files_.emplace_back(read_file(file)), 0);
} catch (const Error&) {
  return ladon::load(file);  // Someone has edited or damaged the file, and only the whole of it tells which.
}

Value YamlCache::parse_block(std::string_view block, int depth) {
  Map map;
  List list;
  for (const std::string_view entry : cut_into_entries(block)) {
    const Value& parsed = parse_entry(entry, depth);
    if (parsed.is_list() && parsed.list().size() == 1 && map.empty()) {
      list.push_back(parsed.list()[0]);
    } else if (parsed.is_map() && parsed.map().size() == 1 && list.empty() &&
               !map.contains(parsed.map().begin()->key)) {
      map.set(parsed.map().begin()->key, parsed.map().begin()->value);
    } else {
      throw Error("the text is not in block style");
    }
  }
  return list.empty() ? Value(std::move(map)) : Value(std::move(list));
}

const Value& YamlCache::parse_entry(std::string_view entry, int depth) {
  if (const auto known = entries_.find(entry); known != entries_.end()) return known->second;
  const std::string_view head = entry.substr(0, entry.find('\n') + 1);
  if (depth == deepest_cut || head.size() == entry.size() || !opens_block(head))
    return entries_[entry] = parse_yaml(std::string(entry));
  const Value& key = parse_entry(head, depth).map().begin()->key;
  Value parsed = Map{{key, parse_block(entry.substr(head.size()), depth + 1)}};
  return entries_[entry] = std::move(parsed);
}

}  // namespace ladon
