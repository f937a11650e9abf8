#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include <ladon/error.h>

#include "core/text/text.h"

namespace ladon {
namespace {

constexpr std::size_t longest_excerpt = 100;

std::string_view line_of(std::string_view text, int number) {
  for (; number > 1; --number) {
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find('\n'));
}

/// The line that `origin` points into, with a caret below it. Of a long line, the part around the caret.
std::string excerpt(const Origin& origin) {
  if (!origin.source || origin.line == 0) return "";
  const bool in_file = origin.source->kind == Source::Kind::file;
  const std::string_view line = in_file ? line_of(origin.source->text, origin.line) : origin.source->text;
  if (text::trim(line).empty()) return "";

  const std::size_t split = std::min<std::size_t>(std::max(origin.column, 1) - 1, line.size());
  const std::size_t from = split - std::min(split, 4 * (longest_excerpt + 2));  // A code point has up to 4 bytes.
  std::u32string before = text::code_points(line.substr(from, split - from));
  if (before.size() > longest_excerpt) before.replace(0, before.size() - longest_excerpt / 2, U"...");
  const std::string shown = text::to_utf8(before) + text::shorten(line.substr(split), longest_excerpt);

  const std::string margin = in_file ? fmt::format("{} | ", origin.line) : "";
  std::string out = fmt::format("\n  {}{}", margin, text::printable(shown));
  if (origin.column > 0) {
    out += fmt::format("\n  {:>{}}{}^", in_file ? "| " : "", margin.size(), std::string(before.size(), ' '));
  }
  return out;
}

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1), previous(to.size() + 1), row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);  // NOLINT(modernize-use-ranges): ranges::iota is C++23
  for (std::size_t i = 1; i <= from.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

const std::string* nearest(std::string_view name, const std::vector<std::string>& known) {
  constexpr std::size_t longest_name = 200;
  constexpr std::size_t most_edits = 4;
  constexpr std::size_t shortest_part = 4;
  if (name.size() > longest_name) return nullptr;

  // The last part of a dotted name: 'env' for 'oc.env'.
  const auto qualified =
      std::ranges::find_if(known, [&](const std::string& full) { return full.ends_with("." + std::string(name)); });
  if (qualified != known.end()) return &*qualified;

  const std::string wanted = text::lower(name);
  const std::string* best = nullptr;
  std::size_t best_distance = std::min(wanted.size() / 3, most_edits) + 1;
  for (const std::string& candidate : known) {
    if (candidate.size() >= wanted.size() + best_distance) continue;
    const std::size_t distance = edit_distance(wanted, text::lower(candidate));
    if (distance < best_distance) std::tie(best, best_distance) = std::pair(&candidate, distance);
  }
  if (best != nullptr || wanted.size() < shortest_part) return best;

  // Not a slip of the fingers, but perhaps a part of just one name: 'epochs' for 'num_epochs'.
  for (const std::string& candidate : known) {
    if (text::lower(candidate).find(wanted) == std::string::npos) continue;
    if (best != nullptr) return nullptr;
    best = &candidate;
  }
  return best;
}

}  // namespace

std::string Origin::str() const {
  if (!source) return "";
  if (source->kind == Source::Kind::command_line) {
    return fmt::format("override '{}'", text::printable(text::shorten(source->text, longest_excerpt)));
  }
  return line > 0 ? fmt::format("{}:{}", source->name, line) : source->name;
}

std::string Diagnostic::str() const {
  std::string out;
  if (origin.source) out += origin.str() + ": ";
  if (!key.empty()) out += key + ": ";
  out += message + excerpt(origin);
  for (const std::string& note : notes) {
    if (!note.empty()) out += "\n  " + note;
  }
  return out;
}

Error::Error(std::string message) : Error(Diagnostic{std::move(message)}) {}

Error::Error(Diagnostic diagnostic)
    : std::runtime_error(diagnostic.str()), diagnostic_(std::make_shared<Diagnostic>(std::move(diagnostic))) {}

ArgumentError::ArgumentError(std::string argument, std::string message, std::vector<std::string> notes)
    : ConfigError(Diagnostic{std::move(message), {}, std::move(argument), std::move(notes)}) {}

std::string did_you_mean(std::string_view name, const std::vector<std::string>& known) {
  const std::string* near = nearest(name, known);
  return near != nullptr ? fmt::format("did you mean '{}'?", *near) : "";
}

std::string suggest(std::string_view name, const std::vector<std::string>& known, std::string_view label) {
  constexpr std::size_t most_listed = 20;
  if (known.empty()) return "";
  if (std::string near = did_you_mean(name, known); !near.empty()) return near;
  if (known.size() <= most_listed) return fmt::format("{}: {}", label, text::join(known, ", "));
  return fmt::format("{}: {} and {} more", label, text::join({known.data(), most_listed}, ", "),
                     known.size() - most_listed);
}

}  // namespace ladon
