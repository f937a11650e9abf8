#include "plugins/memory/policy/policy_file.h"

#include <cstring>

#include <ATen/ops/empty.h>
#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/job.h>

#include "plugins/memory/policy/normalizer.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

// The tensor whose bytes are JSON: the format's version, the policy's config and the tokens between updates.
constexpr const char* description_name = "description";

using Interval = std::optional<std::int64_t>;

// A config value that is a path, together with the policy that is loaded from there.
struct PolicyAtPath {
  std::string path;
  std::shared_ptr<Policy> policy;
};

}  // namespace
}  // namespace ladon::memory

template <>
struct ladon::Codec<ladon::memory::PolicyAtPath> {
  static Type type() { return Codec<std::filesystem::path>::type(); }
  static Value write(const memory::PolicyAtPath& file) { return file.path; }
  static memory::PolicyAtPath read(const Config& node, Builder* builder) {
    const std::string path = Codec<std::string>::read(node, builder);
    try {
      return {path, std::make_shared<memory::SavedPolicy>(path, detail::require_builder(node, builder))};
    } catch (const ConfigError&) {
      throw;
    } catch (const Error& error) {
      throw node.error(error.diagnostic().message, error.diagnostic().notes);
    }
  }
};

namespace ladon::memory {

void save_policy(const std::filesystem::path& file, const Value& config, const MemoryModel& model,
                 const at::Tensor& parameters) {
  // Testing a saved policy at another interval does not change the interval that it was trained with.
  const auto* saved = dynamic_cast<const SavedPolicy*>(&model.policy());
  const bool is_unchanged = saved != nullptr && saved->initial_parameters().equal(parameters.to(at::kFloat));
  const Interval interval = is_unchanged ? saved->update_every() : model.update_every();
  const std::string description = to_json(Map{
      {"format", SavedPolicy::format_version}, {"update_every", Codec<Interval>::write(interval)}, {"policy", config}});
  const at::Tensor bytes = at::empty({std::ssize(description)}, at::kByte);
  std::memcpy(bytes.data_ptr(), description.data(), description.size());

  const Normalizer* normalizer = model.policy().normalizer();
  Tensors tensors = normalizer != nullptr ? normalizer->state() : Tensors();
  tensors["parameters"] = parameters.to(at::kFloat);
  tensors[description_name] = bytes;
  write_file(file, pack_tensors(tensors));
}

SavedPolicy::SavedPolicy(const std::filesystem::path& file, Builder& builder) : file_(file) {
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
  update_every_ = description.get<Interval>("update_every");
  parameters_ = tensors.at("parameters").flatten().to(at::kFloat);

  // A saved policy that could refer to a file could also refer to itself.
  if (description.get<std::string>("policy._target_") == "ladon.memory.SavedPolicy") {
    throw description["policy._target_"].error("a saved policy cannot refer to another");
  }
  policy_ = builder.instantiate<Policy>(description["policy"]);
  if (Normalizer* own = policy_->normalizer()) own->restore(tensors);
}

void SavedPolicy::fit(const lm::ModelInfo& model) {
  policy_->fit(model);
  const std::int64_t needed = policy_->initial_parameters().numel();
  if (needed == parameters_.numel()) return;
  throw Error(Diagnostic{
      .message = fmt::format("{} has {} parameters, but on a model of {} layers and {} KV heads its policy needs {}",
                             file_.string(), parameters_.numel(), model.layers, model.kv_heads, needed),
      .notes = {"only a policy whose layers and heads share their parameters fits every model"}});
}

namespace {

struct SavedOptions {
  PolicyAtPath file;
};

void describe(Fields& field, SavedOptions& options) {
  field("file", options.file).help("The policy.safetensors of a run").required();
}

}  // namespace

void add_saved_policy(Registry& registry) {
  registry.add("ladon.memory.SavedPolicy", [](const SavedOptions& options) { return options.file.policy; })
      .help("A trained policy, from its file");
}

}  // namespace ladon::memory
