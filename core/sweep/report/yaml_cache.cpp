#include "core/sweep/report/yaml_cache.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <ladon/error.h>
#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/config/formats/yaml_scalar.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// Deeper entries are parsed whole.
constexpr int deepest_cut = 8;
/// YAML limits the length of a simple key.
constexpr std::size_t longest_word = 1000;
constexpr const char* not_in_block_style = "the text is not in block style";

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
  for (std::size_t end = block.find('\n'); end != std::string_view::npos; end = block.find('\n', end + 1)) {
    const std::size_t at = end + 1;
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

/// A word that is a plain scalar wherever it stands.
std::optional<Value> read_plain_word(std::string_view word) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
  if (word.empty() || (!text::is_word(word[0]) && word[0] != '/') || word.ends_with(':') ||
      word.size() > longest_word || !std::ranges::all_of(word, is_plain))
    return std::nullopt;
  return yaml_scalar::read(word);
}

/// The key of a line whose value is the block below it.
std::optional<Value> key_of_block(std::string_view line) {
  line.remove_prefix(indentation(line));
  return line.ends_with(":\n") ? read_plain_word(line.substr(0, line.size() - 2)) : std::nullopt;
}

}  // namespace

Value YamlCache::load(const std::filesystem::path& file) try {
  return parse_block(files_.emplace_back(read_file(file)), 0);
} catch (const Error&) {
  return ladon::load(file);  // Someone has edited or damaged the file, and only the whole of it tells which.
}

/// The lines in which jobs differ, such as their numbers and folders, are nearly all `key: word` or `- word`. Starting
/// the parser for each would take longer than all the rest.
std::optional<YamlCache::Entry> YamlCache::read_simple_entry(std::string_view line) {
  if (!line.ends_with('\n')) return std::nullopt;
  line.remove_suffix(1);
  line.remove_prefix(indentation(line));
  const std::size_t space = line.find(' ');
  if (space == std::string_view::npos || space == 0) return std::nullopt;
  const std::string_view word = line.substr(space + 1);
  const bool is_quoted_number = word.size() > 2 && word.starts_with('\'') && word.ends_with('\'') &&
                                std::ranges::all_of(word.substr(1, word.size() - 2), text::is_digit);
  std::optional<Value> value = is_quoted_number ? Value(word.substr(1, word.size() - 2)) : read_plain_word(word);
  std::optional<Value> key = line[space - 1] == ':' ? read_plain_word(line.substr(0, space - 1)) : std::nullopt;
  if (!value || (!key && line.substr(0, space) != "-")) return std::nullopt;
  return Entry{std::move(key), std::move(*value)};
}

Value YamlCache::parse_block(std::string_view block, int depth) {
  Map map;
  List list;
  for (const std::string_view text : cut_into_entries(block)) {
    auto [key, value] = parse_entry(text, depth);
    if (key ? !list.empty() || key->is_null() || map.contains(*key) : !map.empty()) throw Error(not_in_block_style);
    if (key) {
      map.set(std::move(*key), std::move(value));
    } else {
      list.push_back(std::move(value));
    }
  }
  return list.empty() ? Value(std::move(map)) : Value(std::move(list));
}

YamlCache::Entry YamlCache::parse_entry(std::string_view text, int depth) {
  const std::string_view head = text.substr(0, text.find('\n') + 1);
  const bool is_one_line = head.size() == text.size();
  if (std::optional<Entry> simple = is_one_line ? read_simple_entry(text) : std::nullopt) return std::move(*simple);
  if (const auto known = entries_.find(text); known != entries_.end()) return known->second;

  Entry entry{is_one_line || depth == deepest_cut ? std::nullopt : key_of_block(head)};
  if (entry.key) {
    entry.value = parse_block(text.substr(head.size()), depth + 1);
  } else if (const Value parsed = parse_yaml(std::string(text));
             parsed.is_list() && parsed.list().size() == 1 &&
             starts_with_indicator(text.substr(indentation(text)), '-')) {
    entry.value = parsed.list()[0];
  } else if (parsed.is_map() && parsed.map().size() == 1) {
    entry = {parsed.map().begin()->key, parsed.map().begin()->value};
  } else {
    throw Error(not_in_block_style);
  }
  return entries_[text] = std::move(entry);
}

}  // namespace ladon
