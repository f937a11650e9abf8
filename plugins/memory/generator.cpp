#include <dlfcn.h>

#include <algorithm>
#include <utility>

#include <ladon/memory/generator.h>
#include <ladon/memory/policy_file.h>
#include <ladon/registry.h>

#include "plugins/memory/decoding.h"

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

}  // namespace

struct Generator::Parts {
  explicit Parts(const Options& options)
      : registry(with_shipped(options.plugin_folders)),
        policy(std::make_shared<SavedPolicy>(options.policy, registry)),
        tokenizer(open_pretrained<lm::Tokenizer>(registry, "ladon.lm.PretrainedTokenizer", options.model)),
        model({open_pretrained<lm::LanguageModel>(registry, "ladon.lm.PretrainedModel", options.model), policy,
               policy->update_every()}),
        marks(*tokenizer, model.info()) {
    model.load(options.device, options.dtype);
  }

  Registry registry;
  std::shared_ptr<SavedPolicy> policy;
  std::shared_ptr<lm::Tokenizer> tokenizer;
  MemoryModel model;
  TextMarks marks;
};

Generator::Generator(const Options& options) : parts_(std::make_shared<Parts>(options)) {}

Generator::Result Generator::generate(std::string_view prompt, std::int64_t max_new_tokens) const {
  lm::Tokens tokens = parts_->tokenizer->encode(prompt);
  if (parts_->marks.bos) tokens.insert(tokens.begin(), *parts_->marks.bos);
  Sequence sequence(parts_->model, parts_->policy->initial_parameters());
  const lm::Tokens written = decode_greedily(sequence, tokens, parts_->marks.eos, max_new_tokens);
  return {parts_->tokenizer->decode(written), sequence.usage()};
}

TextMarks::TextMarks(const lm::Tokenizer& tokenizer, const lm::ModelInfo& model)
    : bos(tokenizer.bos() ? tokenizer.bos() : model.bos), eos(model.eos) {
  if (const auto own = tokenizer.eos()) eos.push_back(*own);
}

lm::Tokens decode_greedily(Sequence& sequence, const lm::Tokens& prompt, const lm::Tokens& eos, std::int64_t limit,
                           const std::function<bool(const lm::Tokens&)>& enough) {
  lm::Tokens written;
  while (std::ssize(written) < limit) {
    const std::span<const lm::Token> unread = written.empty() ? prompt : std::span(std::as_const(written)).last(1);
    const auto token = sequence.read(unread).argmax().item<lm::Token>();
    if (std::ranges::count(eos, token) > 0) break;
    written.push_back(token);
    if (enough && enough(written)) break;
  }
  return written;
}

}  // namespace ladon::memory
