#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include <ladon/config.h>
#include <ladon/torch/safetensors.h>

namespace ladon {

/// A checkpoint's file is absent, or does not hold what was written.
class DamagedCheckpoint : public Error {
 public:
  using Error::Error;
};

/// A checkpoint is a folder: `state.json` for the format's version and the trainer's counters, `NAME.safetensors` for
/// each part, and `SHA256SUMS`, which `sha256sum -c` can check too. The part `model` holds the weights.
class Checkpoint {
 public:
  /// Tensors to write, or the file of an earlier checkpoint that already holds them, which is hard-linked if possible.
  using Part = std::variant<Tensors, std::filesystem::path>;
  using Parts = std::map<std::string, Part>;
  /// Further files by name, such as a model's config.json.
  using Files = std::map<std::string, std::string>;

  /// Replaces `folder` in one step, so that a crash leaves the old checkpoint or the new one.
  static void write(const std::filesystem::path& folder, const Map& state, const Parts& parts, const Files& files = {});

  /// Opens a checkpoint and checks its state.json. Throws Error if there is none, or if a newer ladon wrote it.
  explicit Checkpoint(std::filesystem::path folder);

  /// Reads every file, and throws DamagedCheckpoint for the first that has changed.
  void verify() const;
  /// Makes `folder` the same checkpoint, in one step and through hard links if possible.
  void copy_to(const std::filesystem::path& folder) const;

  const std::filesystem::path& folder() const { return folder_; }
  /// What was given to `write`.
  const Config& state() const { return state_; }
  bool has(std::string_view part) const { return checksums_.contains(file(part).filename()); }
  std::filesystem::path file(std::string_view part) const;
  Tensors read(std::string_view part) const { return read_safetensors(file(part)); }

 private:
  void verify(const std::string& name) const;

  std::filesystem::path folder_;
  std::map<std::string, std::string> checksums_;  // By the file's name.
  Config state_;
};

}  // namespace ladon
