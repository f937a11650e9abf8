#include "core/text/csv.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <ATen/ops/from_blob.h>
#include <fmt/format.h>

#include <ladon/formats.h>

#include "plugins/train/data/source_files.h"
#include "plugins/train/data/table_data.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

using text::CsvReader;
using Names = std::vector<std::string>;

struct CsvOptions {
  SourceFiles files;
  std::string target;
  std::string task;
  std::optional<Names> features;
  std::string delimiter = ",";
  bool standardize = true;

  bool classifies() const { return task == "classification"; }
};

void describe(Fields& field, CsvOptions& options) {
  describe(field, options.files);
  field("target", options.target).help("The column to predict").required();
  field("task", options.task).help("What that column holds").choices({"classification", "regression"}).required();
  field("features", options.features).help("The columns to predict it from; null: all the others");
  field("delimiter", options.delimiter).help("The character between cells");
  field("standardize", options.standardize)
      .help("Give each feature the mean 0 and the variance 1 in the training rows");
  field.check([&options] {
    if (options.delimiter.size() != 1 || options.delimiter.find_first_of("\"\r\n") == 0) {
      throw ArgumentError("delimiter", "expected one ASCII character other than a quote or a line end");
    }
    if (options.features && std::ranges::count(*options.features, options.target) > 0) {
      throw ArgumentError("features", fmt::format("holds the target '{}'", options.target));
    }
  });
}

std::string trimmed(const std::string& cell) {
  const std::size_t first = cell.find_first_not_of(" \t");
  return first == cell.npos ? "" : cell.substr(first, cell.find_last_not_of(" \t") - first + 1);
}

// An error in the row that `reader` read last.
Error row_error(const CsvReader& reader, std::string_view message, Names notes = {}) {
  return Error(Diagnostic{.message = fmt::format("{}: {}", reader.place(), message), .notes = std::move(notes)});
}

// Turns the rows of all the files into tensors.
class TableBuilder {
 public:
  explicit TableBuilder(const CsvOptions& options) : options_(options), features_(options.features) {}

  Tensors run() {
    std::map<Split, Batch> tables;
    for (const auto& [split, file] : options_.files.by_split()) tables[split] = read(file, split);
    hold_out(tables);

    const at::Tensor training = tables[Split::train].inputs;
    at::Tensor mean = training.new_zeros({training.size(1)});
    at::Tensor scale = training.new_ones({training.size(1)});
    if (options_.standardize) {
      mean = training.mean(0);
      scale = training.std(0, /*unbiased=*/false);
      scale.masked_fill_(training.amax(0).eq(training.amin(0)), 1);
    }
    Tensors tensors;
    for (const auto& [split, table] : tables) {
      tensors[tensor_name(split, "inputs")] = table.inputs.sub(mean).div_(scale).to(at::kFloat);
      tensors[tensor_name(split, "targets")] =
          options_.classifies() ? table.targets.to(at::kLong) : table.targets.to(at::kFloat).unsqueeze(1);
    }
    std::string description = describe_columns(mean, scale);
    tensors["description"] = at::from_blob(description.data(), {std::ssize(description)}, at::kByte).clone();
    return tensors;
  }

 private:
  Batch read(const std::filesystem::path& file, Split split) {
    CsvReader reader(text::LineReader(file), options_.delimiter[0]);
    Names header = reader.next();
    if (header.empty()) throw row_error(reader, "the file is empty");
    std::ranges::transform(header, header.begin(), trimmed);
    const std::size_t target = find_column(reader, header, options_.target);
    if (!features_) std::erase(features_.emplace(header), options_.target);
    if (features_->empty()) throw row_error(reader, "there is no column to predict the target from");
    std::vector<std::size_t> columns;
    for (const std::string& name : *features_) columns.push_back(find_column(reader, header, name));

    std::vector<double> inputs;
    std::vector<double> targets;
    for (Names row = reader.next(); !row.empty(); row = reader.next()) {
      if (row.size() != header.size()) {
        throw row_error(reader, fmt::format("the row has {} cells, but the header has {}", row.size(), header.size()));
      }
      for (const std::size_t column : columns) {
        inputs.push_back(number(reader, header[column], row[column], "data.features lists the columns to use"));
      }
      targets.push_back(options_.classifies() ? class_number(reader, trimmed(row[target]), split)
                                              : number(reader, options_.target, row[target],
                                                       "for classes, set data.task=classification"));
    }
    if (targets.empty()) throw row_error(reader, "the file has no rows below its header");
    if (options_.classifies() && classes_.size() < 2) {
      throw Error(fmt::format("{}: the column '{}' has only one class", file.string(), options_.target));
    }
    return {at::tensor(inputs, at::kDouble).view({std::ssize(targets), -1}), at::tensor(targets, at::kDouble)};
  }

  static std::size_t find_column(const CsvReader& reader, const Names& header, const std::string& name) {
    const auto count = std::ranges::count(header, name);
    if (count > 1) throw row_error(reader, fmt::format("{} columns have the name '{}'", count, name));
    if (count == 0) {
      throw row_error(reader, fmt::format("there is no column '{}'", name),
                      {header.size() == 1 ? "the header is one cell; data.delimiter sets what separates them"
                                          : suggest(name, header, "columns")});
    }
    return static_cast<std::size_t>(std::ranges::find(header, name) - header.begin());
  }

  static double number(const CsvReader& reader, const std::string& column, const std::string& cell, const char* note) {
    const std::string text = trimmed(cell);
    const char* end = text.data() + text.size();
    double value = 0;
    const auto [stop, fault] = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
    if (fault == std::errc() && stop == end && std::isfinite(static_cast<float>(value))) return value;
    const std::string found = text.empty() ? "an empty cell" : fmt::format("'{:.40}'", text);
    throw row_error(reader, fmt::format("expected a finite number in the column '{}', found {}", column, found),
                    {note});
  }

  // Classes are numbered in the order in which the training file first has them.
  double class_number(const CsvReader& reader, const std::string& name, Split split) {
    if (name.empty()) throw row_error(reader, fmt::format("the cell in the column '{}' is empty", options_.target));
    if (split == Split::train && numbers_.emplace(name, classes_.size()).second) classes_.push_back(name);
    const auto found = numbers_.find(name);
    if (found != numbers_.end()) return static_cast<double>(found->second);
    throw row_error(reader, fmt::format("the class '{:.40}' is not in the training file", name),
                    {suggest(name, classes_, "classes")});
  }

  void hold_out(std::map<Split, Batch>& tables) const {
    const Batch whole = tables[Split::train];
    const std::vector<bool> chosen = options_.files.choose_held_out(static_cast<std::size_t>(whole.inputs.size(0)));
    std::map<Split, std::vector<std::int64_t>> rows;
    for (std::size_t row = 0; row < chosen.size(); ++row) {
      rows[chosen[row] ? Split::validation : Split::train].push_back(static_cast<std::int64_t>(row));
    }
    for (const auto& [split, own] : rows) {
      tables[split] = {whole.inputs.index_select(0, at::tensor(own)), whole.targets.index_select(0, at::tensor(own))};
    }
  }

  // The content of columns.json, which a user needs to apply the trained model to other rows.
  std::string describe_columns(const at::Tensor& mean, const at::Tensor& scale) const {
    List features;
    for (std::int64_t i = 0; const std::string& name : *features_) {
      features.emplace_back(Map{{"name", name}, {"mean", mean[i].item<double>()}, {"scale", scale[i].item<double>()}});
      ++i;
    }
    return to_json(
        Map{{"features", features}, {"target", options_.target}, {"classes", Codec<Names>::write(classes_)}});
  }

  const CsvOptions& options_;
  std::optional<Names> features_;
  Names classes_;
  std::map<std::string, std::size_t> numbers_;
};

class Csv final : public TableData {
 public:
  using Options = CsvOptions;

  explicit Csv(Options options) : options_(std::move(options)) {}

  DataInfo load(DataCache& cache) override {
    const std::string fingerprint =
        options_.files.fingerprint({"csv", options_.target, options_.task, options_.delimiter, options_.standardize,
                                    Codec<std::optional<Names>>::write(options_.features)});
    const Tensors tensors = read_or_reuse(cache, fingerprint, [&] { return TableBuilder(options_).run(); });
    const at::Tensor& bytes = tensors.at("description");
    const std::string description(static_cast<const char*>(bytes.const_data_ptr()), bytes.nbytes());
    const auto classes = std::ssize(parse_json(description).map().find("classes")->list());

    DataInfo info =
        options_.classifies() ? adopt(tensors, Task::classification, classes) : adopt(tensors, Task::regression, 1);
    info.fingerprint = fingerprint;
    info.files["columns.json"] = description;
    return info;
  }

 private:
  Options options_;
};

}  // namespace

void add_csv(Registry& registry) {
  registry.add<Data, Csv>("ladon.train.Csv").help("Rows of numbers, from CSV files with a header");
}

}  // namespace ladon::train
