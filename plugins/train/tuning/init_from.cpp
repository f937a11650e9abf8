#include "plugins/train/tuning/init_from.h"

#include <limits>

#include <fmt/format.h>

#include <ladon/torch/run_checkpoints.h>

#include "plugins/hub/model_files.h"
#include "plugins/train/declare_checkpoint.h"
#include "plugins/train/messages.h"
#include "plugins/train/tuning/lora.h"
#include "plugins/train/tuning/mismatch.h"

namespace ladon::train {
namespace {

namespace fs = std::filesystem;

// It has either whole weights or an adapter.
struct OpenedSource {
  std::string label;
  Tensors tensors;
  std::optional<fs::path> adapter;
  std::optional<Checkpoint> checkpoint;
  std::optional<ModelName> origin;  // Only of a checkpoint, since no other config.json is compared with the network's.
};

// A folder with neither weights nor a checkpoint's files counts too, since Checkpoint explains what was expected.
bool is_checkpoint_folder(const fs::path& folder) {
  const auto has = [&](const char* file) { return fs::exists(folder / file); };
  if (has("state.json") || has("SHA256SUMS")) return true;
  return fs::is_directory(folder) && !has("config.json") && !has("model.safetensors") &&
         !has("model.safetensors.index.json") && !has(Lora::config_file);
}

Tensors read_weights_file(const fs::path& file) {
  declare_data(file);
  try {
    return read_safetensors(file);
  } catch (const Error& error) {
    if (file.extension() == ".safetensors") throw;
    throw Error(Diagnostic{.message = error.diagnostic().message,
                           .notes = {"expected a safetensors file; safetensors.torch.save_file writes a state_dict"}});
  }
}

OpenedSource open_source(const Job& job, const fs::path& source, const std::optional<std::string>& revision) {
  OpenedSource opened{.label = source.string()};
  if (revision && fs::exists(source)) {
    throw Error(fmt::format("'{}' is not on the hub, so it has no revision '{}'", opened.label, *revision));
  }
  if (is_checkpoint_folder(source)) {
    opened.label = "the checkpoint " + opened.label;
    opened.checkpoint = RunCheckpoints(job.output_dir(), job.group()).open(source);
    declare_checkpoint(job, source);
    if (opened.checkpoint->has(Lora::part)) {
      opened.adapter = source;
    } else {
      opened.tensors = opened.checkpoint->read("model");
      opened.origin = ModelName{fs::canonical(source).string()};
    }
  } else if (fs::exists(source / Lora::config_file)) {
    declare_data(source);
    opened.adapter = source;
  } else if (source.stem() == Lora::part && fs::exists(source.parent_path() / Lora::config_file)) {
    throw Error(Diagnostic{.message = fmt::format("{} is only a part of a LoRA adapter", opened.label),
                           .notes = {fmt::format("name its folder, which also has {}", Lora::config_file)}});
  } else if (fs::is_regular_file(source) || (source.extension() == ".safetensors" && !fs::exists(source))) {
    opened.tensors = read_weights_file(source);
  } else {
    hub::ModelFiles files(source.string(), revision);
    for (const fs::path& shard : files.weights()) opened.tensors.merge(read_safetensors(shard));
  }
  return opened;
}

Tensors with_new_names(const Tensors& tensors, const InitOptions& options) {
  Tensors renamed;
  bool has_stripped = options.strip_prefix.empty();
  for (const auto& [name, tensor] : tensors) {
    const bool strips = name.starts_with(options.strip_prefix);
    has_stripped = has_stripped || strips;
    const std::string own = options.prefix + name.substr(strips ? options.strip_prefix.size() : 0);
    if (!renamed.emplace(own, tensor).second) {
      throw Error(fmt::format("init.strip_prefix gives two tensors the name '{}'", own));
    }
  }
  if (!has_stripped) throw Error(fmt::format("no name begins with init.strip_prefix, '{}'", options.strip_prefix));
  return renamed;
}

// safetensors.torch.save_model keeps a shared tensor under only one of its names.
void add_shared_names(const Tensors& expected, Tensors& given) {
  for (const auto& [name, tensor] : expected) {
    if (given.contains(name) || tensor.numel() == 0) continue;
    for (const auto& [other, candidate] : expected) {
      if (!given.contains(other) || !candidate.is_alias_of(tensor) || !candidate.is_set_to(tensor)) continue;
      given.emplace(name, given.at(other));
    }
  }
}

// Converting them would load quantised weights without their scales.
void refuse_integer_weights(const Tensors& expected, const Tensors& matched) {
  for (const auto& [name, tensor] : matched) {
    if (!expected.at(name).is_floating_point() || tensor.is_floating_point()) continue;
    throw Error(fmt::format("the tensor '{}' is of the type {}, expected floating-point numbers", name,
                            c10::toString(tensor.scalar_type())));
  }
}

void load_tensors(const Job& job, OpenedSource& source, const InitOptions& options, InitTarget& target) {
  Tensors given = with_new_names(std::exchange(source.tensors, {}), options);
  Mismatch mismatch = [&] {
    const Tensors expected = target.stored_like();
    add_shared_names(expected, given);
    Mismatch found(expected, given);
    refuse_integer_weights(expected, found.matched);
    return found;
  }();

  if (options.strict || mismatch.empty() || mismatch.matched.empty()) {
    const bool has_match = !std::exchange(mismatch.matched, {}).empty();
    try {
      // The network decides, since a Model may read more than it writes.
      return target.start_from(std::move(given), options.renames() ? std::nullopt : source.origin);
    } catch (const Error& error) {
      Diagnostic fault{.message = error.diagnostic().message, .notes = mismatch.lines()};
      if (!mismatch.hint.empty()) fault.notes.push_back(mismatch.hint);
      if (has_match && !mismatch.empty()) fault.notes.emplace_back("init.strict=false loads the tensors that match");
      throw Error(std::move(fault));
    }
  }

  log_once(job, fmt::format("Starting from {} tensors of {}", mismatch.matched.size(), source.label));
  for (const std::string& line : mismatch.lines(std::numeric_limits<std::size_t>::max())) {
    warn_once(job, "Not loaded, " + line);
  }
  if (!mismatch.hint.empty()) warn_once(job, "Few names match; " + mismatch.hint);
  given.clear();
  target.start_from_part(std::move(mismatch.matched));
}

}  // namespace

std::optional<Checkpoint> init_from(const Job& job, const fs::path& source, const InitOptions& options,
                                    InitTarget& target) {
  OpenedSource opened = open_source(job, source, options.revision);
  try {
    if (!opened.adapter) {
      load_tensors(job, opened, options, target);
    } else if (options == InitOptions()) {
      target.start_from_adapter(*opened.adapter);
    } else {
      throw Error("it is a LoRA adapter, which is loaded whole, so the settings in `init` do not apply");
    }
  } catch (const hub::http::TransientFailure&) {
    throw;
  } catch (const Error& error) {
    throw Error(
        Diagnostic{.message = fmt::format("{} does not fit this job: {}", opened.label, error.diagnostic().message),
                   .notes = error.diagnostic().notes});
  }
  return opened.checkpoint;
}

}  // namespace ladon::train
