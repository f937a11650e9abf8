#pragma once

#include <chrono>
#include <filesystem>
#include <string>

namespace ladon::lm {

struct HubSettings {
  std::string endpoint = "https://huggingface.co";
  std::filesystem::path cache;
  std::string token;
  bool offline = false;
  std::chrono::seconds metadata_patience{10};
  std::chrono::seconds download_patience{10};
  std::chrono::milliseconds first_pause{1000};  ///< Before a request is tried again.

  /// From the variables and the token file that huggingface_hub reads.
  static HubSettings from_environment();
};

}  // namespace ladon::lm
