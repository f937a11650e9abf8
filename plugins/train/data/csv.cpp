#include <algorithm>

#include <ATen/ops/from_blob.h>
#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/text/text.h"
#include "plugins/train/data/load_context.h"
#include "plugins/train/data/source_files.h"
#include "plugins/train/data/table/table.h"
#include "plugins/train/data/table_data.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

using table::Names;

constexpr const char* columns_file = "columns.json";

struct CsvOptions {
  SourceFiles files;
  std::string task;
  std::string delimiter = ",";
  std::optional<std::string> decimal;
  table::Settings table;  // Without the three settings above.

  table::Settings settings() const {
    table::Settings all = table;
    all.classifies = task == "classification";
    all.delimiter = delimiter == "\\t" ? '\t' : delimiter[0];
    if (decimal) all.decimal_mark = decimal->front();
    return all;
  }

  // The settings that release 0.1 lacked count only if they are set, so that its runs still know their data.
  List recipe() const {
    using Optional = Codec<std::optional<Names>>;
    List recipe{"csv", table.target, task, delimiter, table.standardize, Optional::write(table.features)};
    if (table.ignore.empty() && table.categorical.empty() && !table.missing && !decimal) return recipe;
    recipe.emplace_back(List{Optional::write(table.ignore), Optional::write(table.categorical),
                             Optional::write(table.missing), decimal.value_or("")});
    return recipe;
  }
};

void describe(Fields& field, CsvOptions& options) {
  table::Settings& table = options.table;
  describe(field, options.files);
  field("target", table.target).help("The column to predict").required();
  field("task", options.task).help("What that column holds").choices({"classification", "regression"}).required();
  field("features", table.features).help("The columns to predict it from; null: all the others but an index");
  field("delimiter", options.delimiter)
      .help("The character between cells, or \\t; with a comma, ; | and tab are tried too");
  field("standardize", table.standardize)
      .help(
          "Give numbers the mean 0 and the variance 1 in the training rows: each feature, and a target far from that");
  field("ignore", table.ignore).help("Columns that are no features");
  field("categorical", table.categorical).help("Columns whose cells are categories, whatever they look like");
  field("missing", table.missing)
      .help("What stands for a missing value, beside an empty cell; null: NA, NaN and the like");
  field("decimal", options.decimal).help("The decimal mark; null: the one that each file shows").choices({".", ","});
  field.check([&options, &table] {
    if (options.delimiter != "\\t" &&
        (options.delimiter.size() != 1 || text::is_one_of(options.delimiter[0], "\"\r\n"))) {
      throw ArgumentError("delimiter", "expected \\t, or one ASCII character other than a quote or a line end");
    }
    if (table.features && std::ranges::count(*table.features, table.target) > 0) {
      throw ArgumentError("features", fmt::format("holds the target '{}'", table.target));
    }
  });
}

at::Tensor as_bytes(std::string text) { return at::from_blob(text.data(), {std::ssize(text)}, at::kByte).clone(); }

std::string as_text(const at::Tensor& bytes) {
  return {static_cast<const char*>(bytes.const_data_ptr()), bytes.nbytes()};
}

// The cache keeps only tensors, so the columns and the remarks are tensors too.
Tensors as_tensors(const table::Table& table) {
  const Map remarks{{"notes", Codec<Names>::write(table.remarks.notes)},
                    {"warnings", Codec<Names>::write(table.remarks.warnings)}};
  Tensors tensors{{"columns", as_bytes(table.columns.to_json())}, {"remarks", as_bytes(to_json(remarks))}};
  for (const auto& [split, examples] :
       {std::pair(Split::train, &table.train), {Split::validation, &table.validation}, {Split::test, &table.test}}) {
    if (examples->targets.empty()) continue;
    const at::Tensor targets = at::tensor(examples->targets, at::kDouble);
    tensors[tensor_name(split, "inputs")] = at::tensor(examples->inputs, at::kFloat).view({targets.size(0), -1});
    tensors[tensor_name(split, "targets")] =
        table.columns.classes.names().empty() ? targets.to(at::kFloat).unsqueeze(1) : targets.to(at::kLong);
  }
  return tensors;
}

class Csv final : public TableData {
 public:
  using Options = CsvOptions;

  explicit Csv(Options options) : options_(std::move(options)) {}

  DataInfo load(DataCache& cache) override {
    LoadContext fallback;
    LoadContext& context = context_of(cache, fallback);
    options_.files.declare();
    const std::string fingerprint = options_.files.fingerprint(options_.recipe());
    std::optional<Tensors> tensors = read_as_trained(context);
    const bool is_trained = tensors.has_value();
    if (!is_trained) tensors = read_or_reuse(cache, fingerprint, [&] { return read(std::nullopt); });

    const Value remarks = parse_json(as_text(tensors->at("remarks")));
    for (const Value& note : remarks.map().find("notes")->list()) context.note(note.string());
    for (const Value& warning : remarks.map().find("warnings")->list()) context.warn(warning.string());

    std::string description = as_text(tensors->at("columns"));
    table::Columns columns = table::Columns::from_json(description);
    if (!is_trained) {
      settle_target_scaling(columns, context);
      description = columns.to_json();
    }
    context.output_scaling = columns.target_scaling;

    const auto classes = std::ssize(columns.classes.names());
    DataInfo info = classes > 0 ? adopt(*tensors, Task::classification, classes) : adopt(*tensors, Task::regression, 1);
    info.fingerprint = fingerprint;
    info.files[columns_file] = description;
    return info;
  }

 private:
  Tensors read(std::optional<table::Columns> trained) const {
    const SourceFiles& files = options_.files;
    const auto hold_out = [&](std::size_t count) { return files.choose_held_out(count); };
    return as_tensors(table::read_table({files.train, files.validation, files.test, hold_out}, options_.settings(),
                                        std::move(trained)));
  }

  // Trained weights mean something only with the columns, classes and scales that they were trained on.
  std::optional<Tensors> read_as_trained(const LoadContext& context) const {
    const std::optional<WeightsOrigin> origin = context.find_weights();
    if (!origin || !std::filesystem::exists(origin->checkpoint / columns_file)) return std::nullopt;
    const std::filesystem::path file = origin->checkpoint / columns_file;
    const std::string description = read_file(file);
    try {
      Tensors tensors = read(table::Columns::from_json(description));
      tensors["columns"] = as_bytes(description);
      context.note("The columns, classes and scales are those of " + file.string());
      return tensors;
    } catch (const Error& error) {
      Diagnostic fault = error.diagnostic();
      if (!origin->is_same_run) {
        context.note(fmt::format("The columns of {} do not apply: {}", file.string(), fault.message));
        return std::nullopt;
      }
      fault.notes.push_back("the network's columns and classes are those of " + file.string());
      throw Error(std::move(fault));
    }
  }

  void settle_target_scaling(table::Columns& columns, const LoadContext& context) const {
    if (columns.target_scaling == table::Scaling()) return;
    const std::string summary = table::describe_target(columns.target, columns.target_scaling);
    if (context.scalable_data == this) {
      context.note(summary + ". The network's output is scaled to that, and the loss is in the target's units");
      return;
    }
    context.warn(summary + ". It is not scaled for a plugin's data or objective, and may be learnt slowly");
    columns.target_scaling = {};
  }

  Options options_;
};

}  // namespace

void add_csv(Registry& registry) {
  registry.add<Data, Csv>("ladon.train.Csv").help("Rows of numbers and categories, from CSV files with a header");
}

}  // namespace ladon::train
