#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "plugins/hub/repository.h"

namespace ladon::hub {

/// The files of a pretrained model in Hugging Face's layout. Failures are thrown as Error.
class ModelFiles {
 public:
  /// `name` is a folder or, if there is none, a model on the hub. `revision` applies only to the hub.
  ModelFiles(std::string name, const std::optional<std::string>& revision);

  bool is_local() const { return !hub_; }
  /// Looks for an optional file. `get` throws if the file is absent.
  std::optional<std::filesystem::path> find(const std::string& file);
  std::filesystem::path get(const std::string& file);
  /// model.safetensors, or the shards that model.safetensors.index.json lists.
  std::vector<std::filesystem::path> weights();

 private:
  std::optional<std::filesystem::path> look_up(const std::string& file);
  [[noreturn]] void report_absent(const std::string& file) const;

  std::string name_;
  std::optional<Repository> hub_;
  bool found_any_ = false;
};

}  // namespace ladon::hub
