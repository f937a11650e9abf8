#include "plugins/train/settings.h"

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon::train {
namespace {

void check_monitor(const Settings& settings) {
  if (!settings.monitor) {
    if (settings.patience) throw ArgumentError("patience", "stopping early needs a metric to monitor");
    return;
  }
  const std::string& metric = *settings.monitor;
  if (!metric.starts_with("validation_")) {
    throw ArgumentError("monitor", fmt::format("expected a metric of the validations, such as validation_{}", metric));
  }
  if (!settings.direction && !metric.ends_with("_loss") && !metric.ends_with("_error")) {
    throw ArgumentError("monitor", fmt::format("should {} rise or fall?", metric),
                        {"set direction=maximize or direction=minimize"});
  }
}

void check_tuning(const Settings& settings) {
  if (settings.lora.r && !settings.freeze.empty()) {
    throw ArgumentError("freeze", "LoRA already freezes all but the adapter",
                        {"lora.target_modules says which modules have one"});
  }
  if (!settings.lora.r && settings.mode == Mode::merge) {
    throw ArgumentError("mode", "this merges a LoRA adapter, and lora.r is not set");
  }
  if (!settings.lora.r && settings.lora != LoraOptions())
    throw ArgumentError("lora", "these settings need a rank, lora.r");
  if (!settings.init_from && settings.init != InitOptions()) {
    throw ArgumentError("init", "these settings are for init_from, which is not set");
  }
}

}  // namespace

std::optional<Monitor> Settings::monitored() const {
  return monitor ? std::optional(Monitor{*monitor, direction == "maximize"}) : std::nullopt;
}

void describe(Choices<Mode>& choice) {
  choice("train", Mode::train);
  choice("test", Mode::test);
  choice("evaluate_all", Mode::evaluate_all);
  choice("preprocess", Mode::preprocess);
  choice("merge", Mode::merge);
}

void describe(Choices<Precision>& choice) {
  choice("float32", Precision::float32);
  choice("bfloat16", Precision::bfloat16);
  choice("float16", Precision::float16);
}

c10::ScalarType dtype_of(Precision precision) {
  if (precision == Precision::float32) return c10::kFloat;
  return precision == Precision::bfloat16 ? c10::kBFloat16 : c10::kHalf;
}

void describe(Fields& field, Cudnn& cudnn) {
  field("benchmark", cudnn.benchmark).help("Time cuDNN's algorithms for each shape of input, and take the fastest");
}

void describe(Fields& field, Settings& settings) {
  field("mode", settings.mode)
      .help("Train, test one checkpoint, evaluate all, fill the data's cache, or merge an adapter");
  field("name", settings.name).help("A label; NAME@7 also sets the seed, and with a ! only validated steps are logged");

  field("max_steps", settings.max_steps).help("Updates of the weights; null: max_epochs decides").min(0);
  field("max_epochs", settings.max_epochs).help("Passes over the training data, if they end sooner").above(0).max(1e9);
  field("batch_size", settings.batch_size).help("Examples in a step, over all ranks").min(1);
  field("micro_batch_size", settings.micro_batch_size)
      .help("The most examples that a rank computes at once; a larger share is accumulated")
      .min(1);
  field("shuffle", settings.shuffle).help("Give each epoch a new order");
  field("clip_norm", settings.clip_norm).help("The longest gradient, over all weights; null: no limit").above(0);
  field("dtype", settings.dtype).help("What the layers compute in; the weights and the optimiser stay in float32");
  field("loss_scaling", settings.loss_scaling).help("For float16, the arguments of torch.amp.GradScaler");
  field("cudnn", settings.cudnn).help("For convolutions on a CUDA device");
  field("freeze", settings.freeze).help("Regular expressions for the whole names of parameters that are not trained");
  field("eval_modules", settings.eval_modules)
      .help("Regular expressions for the whole names of submodules that stay in evaluation mode");
  field("lora", settings.lora).help("Train a low-rank adapter beside a frozen language model");

  field("log_every", settings.log_every).help("Steps between rows of metrics").min(1);
  field("validate_every", settings.validate_every).help("Steps between validations, or epoch, or 2epochs").min(1);
  field("validate_first", settings.validate_first).help("Also validate the weights that training starts from");
  field("eval_examples", settings.eval_examples)
      .help("Validate and test on a fixed sample of this size; null: all")
      .min(1);
  field("monitor", settings.monitor).help("The metric that best, patience and plateaus follow; null: none");
  field("direction", settings.direction)
      .help("Whether that metric should fall or rise; null: a loss or an error falls")
      .choices({"minimize", "maximize"});
  field("patience", settings.patience).help("Stop after this many validations in a row without improving").min(1);
  field("min_improvement", settings.min_improvement).help("How far the metric must beat the best to count").min(0);

  field("checkpoint_every", settings.checkpoint_every).help("Steps between checkpoints, or epoch, or 2epochs").min(1);
  field("keep_checkpoints", settings.keep_checkpoints).help("How many of the newest stay as step_N; null: all");
  field("init_from", settings.init_from)
      .help("The first weights: a checkpoint, a safetensors file, or a model's folder or name on the hub");
  field("init", settings.init).help("How the tensors of init_from are matched with the network's");
  field("fork_from", settings.fork_from).help("A checkpoint whose whole state and step a new run goes on from");
  field("checkpoint", settings.checkpoint)
      .help("What to test: best or last; with mode=test also step_N, a folder, or null for the first weights");
  field("from_run", settings.from_run).help("The run folder whose checkpoints are tested; null: this job's");
  field("cache_dir", settings.cache_dir).help("Where preprocessed data is kept; null: nowhere");

  field.check([&settings] {
    std::ignore = RunName(settings.name);
    if (!settings.max_steps && !settings.max_epochs) throw ArgumentError("max_steps", "this or max_epochs must be set");
    check_monitor(settings);
    check_tuning(settings);
    if (settings.mode == Mode::preprocess && !settings.cache_dir) {
      throw ArgumentError("cache_dir", "mode=preprocess needs a folder to write to");
    }
    if (const std::string tested = settings.checkpoint.value_or("best");
        settings.mode == Mode::train && tested != "best" && tested != "last") {
      throw ArgumentError("checkpoint", "training ends with a test of best or last, or with null of none",
                          {"mode=test tests any other, and init_from trains from one"});
    }
    if (settings.from_run && (settings.mode == Mode::train || settings.mode == Mode::preprocess)) {
      throw ArgumentError("from_run", "only mode=test, mode=merge and mode=evaluate_all read another run",
                          {"to train from a checkpoint's weights, use init_from"});
    }
  });
}

RunName::RunName(const std::optional<std::string>& name) : label(name.value_or("")) {
  is_quiet = std::erase(label, '!') > 0;
  const std::size_t mark = label.rfind('@');
  if (mark == label.npos) return;
  seed = text::parse<std::uint64_t>(label.substr(mark + 1));
  if (!seed) {
    throw ArgumentError("name",
                        fmt::format("expected a seed after the @, as in base@7, found '{}'", label.substr(mark + 1)));
  }
  label.resize(mark);
}

}  // namespace ladon::train
