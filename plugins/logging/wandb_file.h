#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ladon::logging {

/// A .wandb file: seven bytes that name the format, then records in the blocks of LevelDB's log format.
class WandbFile {
 public:
  /// The records up to the first that a crash cut short. Throws Error for a file of another format or version.
  static std::vector<std::string> read(const std::filesystem::path& file);

  /// Replaces the file's content, in one step.
  WandbFile(std::filesystem::path file, const std::vector<std::string>& records);

  const std::filesystem::path& path() const { return file_; }
  void add(const std::vector<std::string>& records);
  /// Takes back the last add().
  void remove_last();

 private:
  std::filesystem::path file_;
  std::size_t size_ = 0;
  std::size_t size_before_last_ = 0;
};

}  // namespace ladon::logging
