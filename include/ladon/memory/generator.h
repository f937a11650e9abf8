#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/lm/add_bos.h>
#include <ladon/memory/memory_model.h>

namespace ladon::memory {

/// Generates text with a pretrained model under a saved policy, outside any job:
///
///     const ladon::memory::Generator generator({.model = "FOLDER or OWNER/NAME", .policy = "policy.safetensors"});
///     std::cout << generator.generate("Once upon a time", 32).text;
class Generator {
 public:
  struct Options {
    std::string model;
    std::filesystem::path policy;
    at::Device device = at::kCPU;
    at::ScalarType dtype = at::kFloat;
    /// Where the policy's parts are, if some are not ladon's own.
    std::vector<std::filesystem::path> plugin_folders = {};
    /// Either replaces the budget that the policy was saved with.
    std::optional<std::int64_t> cache_size = std::nullopt;
    std::optional<double> compression_ratio = std::nullopt;
    /// As an evaluator's arguments. `lm::Auto()` and "auto" build the prompt as transformers does.
    lm::AddBos add_bos_token = true;
    Value chat_template = {};
  };

  struct Result {
    std::string text;
    CacheUsage cache;
  };

  /// Loads the model, after downloading it if need be.
  explicit Generator(const Options& options);

  /// Decodes greedily, until the model ends the text or has written `max_new_tokens`. With a chat template, the prompt
  /// is the user's message.
  Result generate(std::string_view prompt, std::int64_t max_new_tokens) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace ladon::memory
