#pragma once

#include <chrono>
#include <filesystem>
#include <string>

namespace ladon::hub {

struct Settings {
  std::string endpoint = "https://huggingface.co";
  std::filesystem::path cache;
  std::string token;
  bool offline = false;
  std::chrono::seconds metadata_timeout{10};
  std::chrono::seconds download_timeout{10};
  std::chrono::milliseconds first_pause{1000};  ///< Before a request is tried again.

  /// Takes the settings from the variables and the token file that huggingface_hub reads.
  static Settings from_environment();
};

}  // namespace ladon::hub
