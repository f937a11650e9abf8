#include "plugins/train/data/table/table.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/format.h>

#include "core/text/text.h"
#include "plugins/train/data/table/csv_file.h"
#include "plugins/train/data/table/rows.h"
#include "plugins/train/data/table/survey.h"

namespace ladon::train::table {
namespace {

/// The mean and the standard deviation of each column, over the cells that are neither held out nor missing. A
/// constant column has the scale 1.
std::vector<Scaling> measure(const Rows& rows, const std::vector<bool>& is_held_out) {
  struct Moments {  // As in Welford's algorithm, which is exact for a constant.
    double count = 0;
    double mean = 0;
    double squares = 0;
  };
  std::vector<Moments> columns(rows.width);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t column = 0; !is_held_out[row] && column < rows.width; ++column) {
      const double value = rows[row][column];
      if (std::isnan(value)) continue;
      auto& [count, mean, squares] = columns[column];
      const double distance = value - mean;
      mean += distance / ++count;
      squares += distance * (value - mean);
    }
  }
  std::vector<Scaling> measured;
  for (const auto& [count, mean, squares] : columns)
    measured.push_back({mean, squares > 0 ? std::sqrt(squares / count) : 1});
  return measured;
}

/// A new network's outputs are about 1 in size, and it takes very many steps to move them far from there.
bool is_out_of_reach(const Scaling& target) {
  return std::abs(target.mean) > 10 || target.scale > 10 || target.scale < 0.1;
}

void fit_scales(Table& table, const std::vector<Scaling>& measured, const Settings& settings) {
  for (std::size_t i = 0; Feature& feature : table.columns.features) {
    feature.fill = measured[i].mean;
    if (settings.standardize) feature.scaling = measured[i];
    ++i;
  }
  const Scaling& target = measured.back();
  if (settings.classifies || !is_out_of_reach(target)) return;
  const std::string summary = describe_target(settings.target, target);
  if (!settings.standardize) {
    table.remarks.warnings.push_back(summary + ", which a network learns slowly without data.standardize");
    return;
  }
  table.columns.target_scaling = target;
  if (target.scale < 1e-5 * std::abs(target.mean)) {
    table.remarks.warnings.push_back(summary + ", so float32 blurs its values; subtract a constant from the column");
  }
}

void add_example(Examples& examples, std::span<const double> row, const Columns& columns) {
  for (std::size_t i = 0; const Feature& feature : columns.features) {
    const double value = row[i++];
    for (std::size_t category = 0; category < feature.categories.names().size(); ++category) {
      examples.inputs.push_back(value == static_cast<double>(category) ? 1 : 0);
    }
    if (feature.is_categorical()) continue;
    const auto [mean, scale] = feature.scaling;
    examples.inputs.push_back(static_cast<float>(((std::isnan(value) ? feature.fill : value) - mean) / scale));
  }
  examples.targets.push_back(row.back());
}

/// Throws if a setting asks for other columns than those that the network was trained on.
void check_settings(const Columns& trained, const Settings& settings, Remarks& remarks) {
  const auto is_same = [](const std::string& left, const std::string& right) { return folded(left) == folded(right); };
  const auto lists = [&](const Names& names, const Feature& feature) {
    return std::ranges::any_of(names, [&](const std::string& name) { return is_same(name, feature.name); });
  };
  if (!is_same(trained.target, settings.target)) {
    throw Error(
        fmt::format("the network predicts {}, but data.target is {}", shown(trained.target), shown(settings.target)));
  }
  if (trained.classes.names().empty() == settings.classifies) {
    throw Error(fmt::format("the network was trained with data.task={}",
                            settings.classifies ? "regression" : "classification"));
  }
  Names names;
  bool is_scaled = false;
  for (const Feature& feature : trained.features) {
    names.push_back(feature.name);
    is_scaled = is_scaled || feature.scaling != Scaling();
    if (lists(settings.ignore, feature)) throw Error("data.ignore lists the network's feature " + shown(feature.name));
    if (lists(settings.categorical, feature) && !feature.is_categorical()) {
      throw Error(fmt::format("the network reads {} as numbers, but data.categorical lists it", shown(feature.name)));
    }
  }
  Names asked = settings.features.value_or(names);
  std::erase_if(asked, [&](const std::string& name) { return lists(settings.ignore, {.name = name}); });
  if (!std::ranges::is_permutation(asked, names, is_same)) {
    throw Error(fmt::format("data.features differs from the network's features: {}", text::join(names, ", ")));
  }
  if (is_scaled && !settings.standardize) {
    remarks.warnings.emplace_back(
        "data.standardize=false has no effect, since the network was trained on scaled features");
  }
}

Table read_files(const Files& files, const Settings& settings, std::optional<Columns> trained) {
  Table table;
  const auto open = [&](const std::filesystem::path& path) {
    CsvFile file(path, settings.delimiter, settings.target);
    for (std::string& note : file.describe_layout()) table.remarks.notes.push_back(std::move(note));
    return file;
  };

  if (trained) check_settings(*trained, settings, table.remarks);
  CsvFile training = open(files.train);
  table.columns = trained ? *trained : survey(training, settings, table.remarks);
  training.rewind();
  Rows rows = read_rows(training, table.columns, settings, table.remarks);
  const std::vector<bool> is_held_out = files.hold_out(rows.size());
  if (!trained) fit_scales(table, measure(rows, is_held_out), settings);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    add_example(is_held_out[row] ? table.validation : table.train, rows[row], table.columns);
  }

  for (const auto& [path, examples] : {std::pair(files.validation, &table.validation), {files.test, &table.test}}) {
    if (!path) continue;
    CsvFile file = open(*path);
    rows = read_rows(file, table.columns, settings, table.remarks);
    for (std::size_t row = 0; row < rows.size(); ++row) add_example(*examples, rows[row], table.columns);
  }
  return table;
}

}  // namespace

Table read_table(const Files& files, const Settings& settings, std::optional<Columns> trained) {
  try {
    return read_files(files, settings, std::move(trained));
  } catch (const text::ReadError& error) {
    throw Error(error.what());
  }
}

std::string describe_target(const std::string& name, const Scaling& scaling) {
  return fmt::format("The target {} has the mean {:.6g} and the standard deviation {:.6g}", shown(name), scaling.mean,
                     scaling.scale);
}

}  // namespace ladon::train::table
