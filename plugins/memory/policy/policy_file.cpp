#include "plugins/memory/policy/policy_file.h"

#include <cstring>
#include <variant>

#include <ATen/ops/empty.h>
#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/job.h>

#include "plugins/memory/policy/normalizer.h"
#include "plugins/memory/policy/parameter_copies.h"
#include "plugins/memory/policy/schedule.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

// The tensor whose bytes are JSON: the format's version, the policy's config, its schedule and its model's shape.
constexpr const char* description_name = "description";

using Interval = std::optional<std::int64_t>;
using Part = std::optional<PromptPart>;

// Puts the budget in place of each that `config` has, at any depth, and returns whether it has one.
bool replace_budget(Value& config, const Budget& budget) {
  if (!config.is_map()) return false;
  Map& node = config.edit_map();
  if (node.contains("cache_size") || node.contains("compression_ratio")) {
    node.set("cache_size", Codec<Interval>::write(budget.cache_size()));
    if (budget.compression_ratio() || node.contains("compression_ratio")) {
      node.set("compression_ratio", Codec<std::optional<double>>::write(budget.compression_ratio()));
    }
    return true;
  }
  bool has_one = false;
  for (const auto& [key, child] : Map(node)) has_one = replace_budget(*node.find(key), budget) || has_one;
  return has_one;
}

// A selection whose config leaves out its cache_size takes one all the same.
bool give_budget(Value& config, const Budget& budget) {
  if (replace_budget(config, budget)) return true;
  Value* selection = config.edit_map().find("selection_criteria");
  if (selection == nullptr || !selection->is_map()) return false;
  selection->edit_map().set("cache_size", nullptr);
  return replace_budget(config, budget);
}

// A path, with the builder that loading its policy needs. The node lets a fault point at the line that names the file.
struct PolicyPath {
  std::string path;
  std::optional<Config> node;
  Builder* builder = nullptr;
};

}  // namespace
}  // namespace ladon::memory

template <>
struct ladon::Codec<ladon::memory::PolicyPath> {
  static Type type() { return Codec<std::filesystem::path>::type(); }
  static Value write(const memory::PolicyPath& file) { return file.path; }
  static memory::PolicyPath read(const Config& node, Builder* builder) {
    return {Codec<std::string>::read(node, builder), node, &detail::require_builder(node, builder)};
  }
};

namespace ladon::memory {

void save_policy(const std::filesystem::path& file, const Value& config, const MemoryModel& model,
                 const at::Tensor& parameters) {
  // Testing a saved policy on another schedule does not change the one that it was trained with.
  const auto* saved = dynamic_cast<const SavedPolicy*>(&model.policy());
  const bool is_unchanged = saved != nullptr && saved->initial_parameters().equal(parameters.to(at::kFloat));
  const UpdateSchedule schedule = is_unchanged ? saved->schedule() : model.schedule(model.policy());
  Map entries{{"format", SavedPolicy::format_version},
              {"update_every", Codec<Interval>::write(schedule.every)},
              {"policy", config}};
  if (schedule.after) entries.set("compress_after", Codec<Part>::write(schedule.after));
  if (const std::optional<lm::ModelInfo> shape = is_unchanged ? saved->shape() : model.info()) {
    entries.set("model", Map{{"layers", shape->layers}, {"kv_heads", shape->kv_heads}});
  }
  const std::string description = to_json(entries);
  const at::Tensor bytes = at::empty({std::ssize(description)}, at::kByte);
  std::memcpy(bytes.data_ptr(), description.data(), description.size());

  const Normalizer* normalizer = model.policy().normalizer();
  Tensors tensors = normalizer != nullptr ? normalizer->state() : Tensors();
  tensors["parameters"] = parameters.to(at::kFloat);
  tensors[description_name] = bytes;
  write_file(file, pack_tensors(tensors));
}

SavedPolicy::SavedPolicy(const std::filesystem::path& file, Builder& builder, const Changes& changes)
    : file_(file), may_transfer_(changes.transfer) {
  declare_data(file);
  const char* hint = "a run of the namm app leaves its policy in policy.safetensors";
  const Tensors tensors = std::filesystem::is_directory(file) ? Tensors() : read_safetensors(file);
  if (!tensors.contains(description_name) || !tensors.contains("parameters")) {
    throw Error(Diagnostic{.message = fmt::format("{} is not a saved policy", file.string()), .notes = {hint}});
  }
  const at::Tensor& bytes = tensors.at(description_name);
  const Config description(parse_json({static_cast<const char*>(bytes.const_data_ptr()), bytes.nbytes()}, file));
  if (const auto format = description.get<std::int64_t>("format"); format > format_version) {
    throw Error(fmt::format("{} has format {}, and this ladon reads up to {}; use a newer ladon", file.string(), format,
                            format_version));
  }
  config_ = description["policy"].written();
  schedule_.every = description.get<Interval>("update_every");
  if (description.contains("compress_after")) schedule_.after = description.get<Part>("compress_after");
  if (const std::optional<Config> model = description.find("model")) {
    shape_ = {.layers = model->get<int>("layers"), .kv_heads = model->get<int>("kv_heads")};
    if (shape_->layers < 1 || shape_->kv_heads < 1) throw model->error("expected at least one layer and one KV head");
  }
  parameters_ = tensors.at("parameters").flatten().to(at::kFloat);

  // A saved policy that could refer to a file could also refer to itself.
  if (description.get<std::string>("policy._target_") == "ladon.memory.SavedPolicy") {
    throw description["policy._target_"].error("a saved policy cannot refer to another");
  }
  if (changes.budget && !give_budget(config_, *changes.budget)) {
    throw Error(fmt::format("the policy in {} has no cache_size to replace", file.string()));
  }
  policy_ = builder.instantiate<Policy>(changes.budget ? Config(config_) : description["policy"]);
  if (Normalizer* own = policy_->normalizer()) own->restore(tensors);
}

void SavedPolicy::fit(const lm::ModelInfo& model) {
  policy_->fit(model);
  const std::int64_t needed = policy_->initial_parameters().numel();
  const auto* transferable = shape_ ? dynamic_cast<const Transferable*>(policy_.get()) : nullptr;
  if (may_transfer_) {
    if (transferable == nullptr) {
      throw Error(
          fmt::format("{} cannot be transferred: that needs a ladon.memory.DeepPolicy that was saved with its "
                      "model's shape",
                      file_.string()));
    }
    if (shape_->layers != model.layers || shape_->kv_heads != model.kv_heads) {
      parameters_ = transferable->transfer(parameters_, *shape_);
      shape_ = model;
    }
  }
  if (needed == parameters_.numel()) return;
  throw Error(Diagnostic{
      .message = fmt::format("{} has {} parameters, but on a model of {} layers and {} KV heads its policy needs {}",
                             file_.string(), parameters_.numel(), model.layers, model.kv_heads, needed),
      .notes = {transferable != nullptr
                    ? "+memory_policy.transfer=true gives each layer the parameters of its relative depth"
                    : "only a policy whose layers and heads share their parameters fits every model"}});
}

namespace {

enum class AsSaved : std::uint8_t { saved };

void describe(Choices<AsSaved>& choice) { choice("saved", AsSaved::saved); }

struct SavedOptions {
  PolicyPath file;
  std::variant<AsSaved, std::monostate, std::int64_t> cache_size;
  std::optional<double> compression_ratio;
  bool transfer = false;
};

void describe(Fields& field, SavedOptions& options) {
  field("file", options.file).help("The policy.safetensors of a run").required();
  field("cache_size", options.cache_size).help("Replaces the file's budget; null: no limit");
  field("compression_ratio", options.compression_ratio).help("Replaces the file's budget by a ratio").min(0).below(1);
  field("transfer", options.transfer).help("Carry parameters per layer or head over to a model of another shape");
}

std::shared_ptr<Policy> open_policy(const SavedOptions& options) {
  SavedPolicy::Changes changes{.transfer = options.transfer};
  if (options.compression_ratio || !std::holds_alternative<AsSaved>(options.cache_size)) {
    const auto* slots = std::get_if<std::int64_t>(&options.cache_size);
    changes.budget = Budget(slots != nullptr ? std::optional(*slots) : std::nullopt, options.compression_ratio);
  }
  try {
    return std::make_shared<SavedPolicy>(options.file.path, *options.file.builder, changes);
  } catch (const ConfigError&) {
    throw;
  } catch (const Error& error) {
    throw options.file.node->error(error.diagnostic().message, error.diagnostic().notes);
  }
}

}  // namespace

void add_saved_policy(Registry& registry) {
  registry.add("ladon.memory.SavedPolicy", [](const SavedOptions& options) { return open_policy(options); })
      .help("A trained policy, from its file");
}

}  // namespace ladon::memory
