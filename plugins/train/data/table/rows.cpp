#include "plugins/train/data/table/rows.h"

#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon::train::table {
namespace {

constexpr double absent = std::numeric_limits<double>::quiet_NaN();

/// Cells of one kind that the log should mention: how many there are, and the first.
struct Finding {
  std::size_t count = 0;
  std::size_t line = 0;
  std::string cell;

  void add(const CsvFile& file, const std::string& content) {
    if (count++ > 0) return;
    line = file.line();
    cell = content;
  }
};

/// Reads a file's numbers. 1,234 and 1.234 each have two meanings, so they wait until a cell such as 2,5 or 0.25 has
/// shown the file's decimal mark.
class NumberReader {
 public:
  NumberReader(const CsvFile& file, std::optional<char> mark, std::vector<double>& values)
      : file_(file), mark_(mark), values_(values) {}

  /// Appends the cell's number to the values. Returns false if the cell is no number that a float can hold.
  bool append(const std::string& cell) {
    std::optional<double> value = parse_number(cell, mark_.value_or('.'));
    if (!mark_ && cell.find_first_of(".,") != std::string::npos) {
      const std::optional<double> with_comma = parse_number(cell, ',');
      if (value && with_comma) {
        waiting_.emplace_back(values_.size(), *with_comma);
        if (!text::is_one_of('.', cell)) unclear_comma_.add(file_, cell);
      } else if (value || with_comma) {
        settle(value ? '.' : ',', cell);
        if (!value) value = with_comma;
      }
    }
    if (!value || !(std::abs(*value) <= std::numeric_limits<float>::max())) return false;
    values_.push_back(*value);
    return true;
  }

  /// Why a cell that `append` refused is no number here, if the reason is its decimal mark.
  std::optional<std::string> explain_mark(const std::string& cell) const {
    if (!mark_ || parse_number(cell, *mark_) || !parse_number(cell, *mark_ == '.' ? ',' : '.')) return std::nullopt;
    if (proof_.count == 0) return fmt::format("data.decimal is '{}'", *mark_);
    return fmt::format("the decimal mark is '{}' in line {}, which has {}", *mark_, proof_.line, shown(proof_.cell));
  }

  /// Without any proof a point is the decimal mark, and a comma is refused.
  void finish() const {
    if (mark_ || unclear_comma_.count == 0) return;
    throw file_.error(unclear_comma_.line,
                      fmt::format("the comma in {} may mark decimals or thousands", shown(unclear_comma_.cell)),
                      {R"(set "data.decimal=','" for decimals, or data.decimal=. for thousands)"});
  }

 private:
  void settle(char mark, const std::string& cell) {
    mark_ = mark;
    proof_.add(file_, cell);
    for (const auto& [place, with_comma] : std::exchange(waiting_, {})) {
      if (mark == ',') values_[place] = with_comma;
    }
  }

  const CsvFile& file_;
  std::optional<char> mark_;
  std::vector<double>& values_;
  std::vector<std::pair<std::size_t, double>> waiting_;  // A place in the values, and its value with a decimal comma.
  Finding proof_;
  Finding unclear_comma_;
};

class RowReader {
 public:
  RowReader(CsvFile& file, const Columns& columns, const Settings& settings)
      : file_(file),
        columns_(columns),
        settings_(settings),
        target_(file.column(settings.target)),
        rows_{columns.features.size() + 1},
        numbers_(file, settings.decimal_mark, rows_.values) {
    for (const Feature& feature : columns.features) sources_.push_back({feature, file.column(feature.name)});
  }

  Rows run(Remarks& remarks) {
    while (file_.next()) {
      const std::string& target = file_.row()[target_];
      if (settings_.is_missing(target) && !columns_.classes.find(target)) {
        without_target_.add(file_, target);
        continue;
      }
      for (Source& source : sources_) append_feature(source);
      append_target(target);
    }
    numbers_.finish();
    if (rows_.size() == 0) {
      throw file_.error(file_.header_line(), "no row below the header has a value for " + shown(settings_.target));
    }
    report(remarks);
    return std::move(rows_);
  }

 private:
  struct Source {
    const Feature& feature;
    std::size_t column;
    Finding missing;
    Finding unknown;
  };

  void append_feature(Source& source) {
    const std::string& cell = file_.row()[source.column];
    const Feature& feature = source.feature;
    if (feature.is_categorical()) {
      const std::optional<std::size_t> category = feature.categories.find(cell);
      if (!category) (settings_.is_missing(cell) ? source.missing : source.unknown).add(file_, cell);
      rows_.values.push_back(category ? static_cast<double>(*category) : absent);
    } else if (settings_.is_missing(cell)) {
      source.missing.add(file_, cell);
      rows_.values.push_back(absent);
    } else if (!numbers_.append(cell)) {
      refuse_number(feature.name, cell,
                    "data.categorical lists columns of categories, and data.ignore those to leave out");
    }
  }

  void append_target(const std::string& cell) {
    if (!settings_.classifies) {
      if (!numbers_.append(cell)) refuse_number(settings_.target, cell, "for classes, set data.task=classification");
      return;
    }
    const std::optional<std::size_t> number = columns_.classes.find(cell);
    if (!number) {
      throw file_.error(file_.line(),
                        fmt::format("the class {} is not one that the network is trained on", shown(cell)),
                        {text::printable(suggest(cell, columns_.classes.names(), "classes"))});
    }
    rows_.values.push_back(static_cast<double>(*number));
  }

  [[noreturn]] void refuse_number(const std::string& column, const std::string& cell, const char* advice) const {
    const std::optional<std::string> mark = numbers_.explain_mark(cell);
    throw file_.error(file_.line(),
                      fmt::format("expected a finite number in the column {}, found {}", shown(column), shown(cell)),
                      mark ? Names{*mark} : Names{advice, "data.missing lists the spellings of a missing value"});
  }

  void report(Remarks& remarks) const {
    const auto warn = [&](const Finding& finding, const std::string& what, std::string_view outcome) {
      if (finding.count == 0) return;
      const std::string spelling = finding.cell.empty() ? "" : fmt::format(" ({})", shown(finding.cell));
      const std::string others = finding.count == 1 ? "" : fmt::format(" and in {} more", finding.count - 1);
      remarks.warnings.push_back(
          file_.at(finding.line, fmt::format("{}{} in this row{}; {}", what, spelling, others, outcome)));
    };
    warn(without_target_, fmt::format("the target {} is missing", shown(settings_.target)),
         without_target_.cell.empty() ? "such rows are skipped"
                                      : "such rows are skipped, unless data.missing leaves that spelling out");
    for (const auto& [feature, column, missing, unknown] : sources_) {
      constexpr std::string_view no_category = "it counts as none of the categories";
      warn(missing, shown(feature.name) + " is missing",
           feature.is_categorical() ? no_category : "it counts as the mean of the training rows");
      warn(unknown, shown(feature.name) + " has a category that training lacks", no_category);
    }
  }

  CsvFile& file_;
  const Columns& columns_;
  const Settings& settings_;
  std::size_t target_;
  std::vector<Source> sources_;
  Rows rows_;
  NumberReader numbers_;
  Finding without_target_;
};

}  // namespace

Rows read_rows(CsvFile& file, const Columns& columns, const Settings& settings, Remarks& remarks) {
  return RowReader(file, columns, settings).run(remarks);
}

}  // namespace ladon::train::table
