#include "plugins/train/data/table/survey.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <unordered_set>
#include <vector>

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon::train::table {
namespace {

constexpr std::size_t most_categories = 1000;
// With more categories than this, a column in which most rows have their own is taken for names or free text.
constexpr std::size_t few_categories = 20;

/// The different cells of a column, in the order of the file.
class Tally {
 public:
  struct Entry {
    std::string cell;
    std::size_t line;
  };

  /// It keeps one entry more than `limit`, to show that the limit was passed.
  Tally(std::size_t column, std::size_t limit) : column_(column), limit_(limit) {}

  void count(const CsvFile& file, const Settings& settings) {
    const std::string& cell = file.row()[column_];
    if (entries_.size() > limit_) return;
    const bool is_new = !seen_.contains(cell);
    if (is_new && settings.is_missing(cell)) return;
    ++filled_;
    if (is_new) entries_.push_back({*seen_.insert(cell).first, file.line()});
  }

  std::size_t column() const { return column_; }
  const std::vector<Entry>& entries() const { return entries_; }
  bool is_mostly_distinct() const { return entries_.size() > few_categories && 2 * entries_.size() > filled_; }
  /// A few words among numbers are faults to report, and do not make the numbers categories.
  bool is_mostly_numbers() const {
    const auto numbers = std::ranges::count_if(entries_, resembles_number, &Entry::cell);
    return 2 * numbers >= std::ssize(entries_);
  }

 private:
  std::size_t column_;
  std::size_t limit_;
  std::unordered_set<std::string> seen_;
  std::vector<Entry> entries_;
  std::size_t filled_ = 0;
};

/// The names that pandas and databases give to the numbers of rows.
bool names_an_index(const std::string& name) {
  const std::string lower = text::lower(name);
  return lower.empty() || lower == "id" || lower.starts_with("unnamed: ");
}

/// Single letters, as in a and A, often differ on purpose.
bool is_one_letter(const std::string& cell) { return cell.size() == 1 && text::is_letter(cell[0]); }

bool may_name_an_index(const std::string& name) {
  const std::string lower = text::lower(name);
  return lower == "index" || lower.ends_with("_id") || lower.ends_with(" id") || name.ends_with("Id") ||
         name.ends_with("ID");
}

class Survey {
 public:
  Survey(CsvFile& file, const Settings& settings, Remarks& remarks)
      : file_(file),
        settings_(settings),
        remarks_(remarks),
        target_(file.column(settings.target)),
        categorical_(find_columns(settings.categorical)) {}

  Columns run() {
    std::vector<Tally> tallies;
    for (const std::size_t column : candidates()) tallies.emplace_back(column, most_categories);
    Tally targets(target_, settings_.classifies ? std::numeric_limits<std::size_t>::max() : 0);
    std::string skipped;  // A spelling of a missing target.
    while (file_.next()) {
      if (const std::string& target = file_.row()[target_]; settings_.is_missing(target)) {
        if (!target.empty()) skipped = target;
        continue;
      }
      targets.count(file_, settings_);
      for (Tally& tally : tallies) tally.count(file_, settings_);
    }
    if (targets.entries().empty()) throw fault("no row below the header has a value for " + name(targets));

    Columns columns{.target = settings_.target};
    for (const Tally& tally : tallies) {
      if (std::optional<Feature> feature = as_feature(tally)) columns.features.push_back(std::move(*feature));
    }
    if (columns.features.empty()) {
      Names reasons = remarks_.notes;
      reasons.insert(reasons.end(), remarks_.warnings.begin(), remarks_.warnings.end());
      throw fault("there is no column to predict the target from", reasons);
    }
    if (settings_.classifies) columns.classes = labels_of(targets);
    if (columns.classes.names().size() == 1) {
      throw fault(fmt::format("the column {} has only one class", name(targets)),
                  {skipped.empty() ? "" : shown(skipped) + " counts as missing; data.missing=[] makes it a class"});
    }
    return columns;
  }

 private:
  std::set<std::size_t> find_columns(const Names& names) const {
    std::set<std::size_t> columns;
    for (const std::string& each : names) columns.insert(file_.column(each));
    return columns;
  }

  std::vector<std::size_t> candidates() const {
    std::vector<std::size_t> columns;
    for (const std::string& each : settings_.features.value_or(Names())) columns.push_back(file_.column(each));
    if (std::ranges::count(columns, target_) > 0) throw fault("data.features holds the target");
    const std::set<std::size_t> ignored = find_columns(settings_.ignore);
    for (std::size_t column = 0; !settings_.features && column < file_.header().size(); ++column) {
      if (column != target_) columns.push_back(column);
    }
    std::erase_if(columns, [&](std::size_t column) { return ignored.contains(column); });
    return columns;
  }

  std::optional<Feature> as_feature(const Tally& tally) {
    const std::string& header = file_.header()[tally.column()];
    const bool is_categorical = categorical_.contains(tally.column());
    const bool is_asked_for = settings_.features || is_categorical;
    const auto leave_out = [&](Names& lines, std::string_view why) {
      lines.push_back(
          file_.at(file_.header_line(), fmt::format("the column {} is no feature, since {}", name(tally), why)));
      return std::nullopt;
    };

    if (tally.entries().empty()) {
      if (is_asked_for) throw fault(fmt::format("the column {} has no values", name(tally)));
      return header.empty() ? std::nullopt : leave_out(remarks_.warnings, "it has no values");
    }
    if (!is_asked_for && names_an_index(header)) {
      return leave_out(remarks_.notes, "its header is that of an index; data.features can ask for it");
    }
    if (!is_categorical && tally.is_mostly_numbers()) {
      if (!is_asked_for && may_name_an_index(header) && tally.is_mostly_distinct()) {
        remarks_.warnings.push_back(
            file_.at(file_.header_line(),
                     fmt::format("the column {} is a feature; if it only identifies the rows, list it in data.ignore",
                                 name(tally))));
      }
      return Feature{.name = header};
    }
    if (tally.entries().size() > most_categories) {
      const std::string why = fmt::format("it has more than {} categories", most_categories);
      if (is_asked_for) throw fault(fmt::format("the column {} cannot be a feature, since {}", name(tally), why));
      return leave_out(remarks_.warnings, why);
    }
    if (!is_asked_for && tally.is_mostly_distinct()) {
      return leave_out(remarks_.warnings, "most rows have a text of their own there; data.categorical can ask for it");
    }
    return Feature{.name = header, .categories = labels_of(tally)};
  }

  /// Labels that differ only as typing makes them differ may be one or two, so the user has to say.
  Labels labels_of(const Tally& tally) const {
    Labels labels;
    std::map<std::string, const Tally::Entry*> by_likeness;
    for (const Tally::Entry& entry : tally.entries()) {
      if (labels.find(entry.cell)) continue;
      labels.add(entry.cell);
      if (categorical_.contains(tally.column()) || is_one_letter(entry.cell)) continue;
      const std::optional<double> number = entry.cell.size() <= 15 ? parse_number(entry.cell, '.') : std::nullopt;
      const auto [first, is_new] = by_likeness.emplace(number ? fmt::to_string(*number) : folded(entry.cell), &entry);
      if (is_new) continue;
      throw file_.error(entry.line,
                        fmt::format("the column {} has {} here, and {} in line {}", name(tally), shown(entry.cell),
                                    shown(first->second->cell), first->second->line),
                        {"spell them alike, or list the column in data.categorical to keep them apart"});
    }
    return labels;
  }

  std::string name(const Tally& tally) const { return shown(file_.header()[tally.column()]); }
  Error fault(std::string_view message, Names notes = {}) const {
    return file_.error(file_.header_line(), message, std::move(notes));
  }

  CsvFile& file_;
  const Settings& settings_;
  Remarks& remarks_;
  std::size_t target_;
  std::set<std::size_t> categorical_;
};

}  // namespace

Columns survey(CsvFile& file, const Settings& settings, Remarks& remarks) {
  return Survey(file, settings, remarks).run();
}

}  // namespace ladon::train::table
