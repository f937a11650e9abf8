#include "plugins/train/tuning/options.h"

namespace ladon::train {

void describe(Fields& field, InitOptions& options) {
  field("strict", options.strict).help("Refuse weights that do not all match; false loads those that do");
  field("strip_prefix", options.strip_prefix).help("Taken off the source's names that begin with it");
  field("prefix", options.prefix).help("Then put before each of the source's names");
  field("revision", options.revision).help("A branch, tag or commit on the hub; null: main");
}

void describe(Fields& field, LoraOptions& options) {
  field("r", options.r).help("The rank of the adapter; null: no LoRA").min(1).max(1 << 16);
  field("alpha", options.alpha).help("The adapter's output is scaled by alpha / r; null: r").above(0).max(1e9);
  field("dropout", options.dropout).help("The share of the adapter's inputs that training zeroes").min(0).below(1);
  field("target_modules", options.target_modules)
      .help("Modules, by their names or the last parts of those; null: all projections of the blocks");
  field("use_rslora", options.use_rslora).help("Scale by alpha / sqrt(r) instead");
  field("merge", options.merge).help("After training, write the base with the adapter added to the run's `merged`");
  field.check([&options] {
    if (options.target_modules && options.target_modules->empty()) {
      throw ArgumentError("target_modules", "expected at least one name, or null for all projections");
    }
  });
}

}  // namespace ladon::train
