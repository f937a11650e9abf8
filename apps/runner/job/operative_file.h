#pragma once

#include <filesystem>

#include <ladon/registry.h>

#include "core/process/readers.h"

namespace ladon {

/// While it lives, operative.yaml in a run folder follows what the registry builds, so it is there even after a crash.
/// A job that builds nothing has no such file.
class OperativeFile {
 public:
  static constexpr const char* name = "operative.yaml";

  OperativeFile(const Registry& registry, const std::filesystem::path& folder, Readers readers);
  OperativeFile(const OperativeFile&) = delete;
  OperativeFile& operator=(const OperativeFile&) = delete;
  ~OperativeFile();

 private:
  void write();

  const Registry& registry_;
  std::filesystem::path file_;
  Readers readers_;
  std::size_t written_ = 0;  // How many entries the file has.
};

}  // namespace ladon
