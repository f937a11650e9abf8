#include <dlfcn.h>

#include <ladon/memory/generator.h>
#include <ladon/registry.h>

#include "plugins/memory/inference/decoding.h"
#include "plugins/memory/policy/policy_file.h"
#include "plugins/memory/tasks/prompts.h"

namespace ladon::memory {
namespace {

// The shipped plugins lie beside this one.
std::vector<std::filesystem::path> with_shipped(std::vector<std::filesystem::path> folders) {
  Dl_info library{};
  if (::dladdr(reinterpret_cast<void*>(&with_shipped), &library) != 0) {
    folders.push_back(std::filesystem::absolute(library.dli_fname).parent_path());
  }
  return folders;
}

template <class Interface>
std::shared_ptr<Interface> open_pretrained(Registry& registry, const char* target, const std::string& name) {
  return registry.instantiate<Interface>(Config(Map{{"_target_", target}}), {{"name", name}});
}

SavedPolicy::Changes changes_of(const Generator::Options& options) {
  if (!options.cache_size && !options.compression_ratio) return {};
  return {.budget = Budget(options.cache_size, options.compression_ratio)};
}

}  // namespace

struct Generator::Parts {
  explicit Parts(const Options& options)
      : registry(with_shipped(options.plugin_folders)),
        policy(std::make_shared<SavedPolicy>(options.policy, registry, changes_of(options))),
        tokenizer(open_pretrained<lm::Tokenizer>(registry, "ladon.lm.PretrainedTokenizer", options.model)),
        model({open_pretrained<lm::LanguageModel>(registry, "ladon.lm.PretrainedModel", options.model), policy,
               policy->schedule().every, std::nullopt, true, policy->schedule().after}),
        prompts(tokenizer, model.info(), {options.add_bos_token, Config(options.chat_template)}) {
    model.load(options.device, options.dtype);
  }

  Registry registry;
  std::shared_ptr<SavedPolicy> policy;
  std::shared_ptr<lm::Tokenizer> tokenizer;
  MemoryModel model;
  PromptBuilder prompts;
};

Generator::Generator(const Options& options) : parts_(std::make_shared<Parts>(options)) {}

Generator::Result Generator::generate(std::string_view prompt, std::int64_t max_new_tokens) const {
  const lm::Tokens tokens = parts_->prompts.encode(Task(), std::string(prompt)).tokens;
  const Continuations text{
      parts_->model, *parts_->policy, parts_->policy->initial_parameters().unsqueeze(0), {&tokens, 1}, max_new_tokens};
  const Decoded written = decode_greedily(text, parts_->prompts.stop_tokens()).front();
  return {parts_->tokenizer->decode(written.tokens), written.cache};
}

}  // namespace ladon::memory
