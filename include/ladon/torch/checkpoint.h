#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include <ladon/config.h>
#include <ladon/torch/safetensors.h>

namespace ladon {

/// A checkpoint is a folder: `state.json` for the format's version and the trainer's counters, and `NAME.safetensors`
/// for each part. The part `model` holds the weights.
class Checkpoint {
 public:
  /// Tensors to write, or the file of an earlier checkpoint that already holds them, which is hard-linked if possible.
  using Part = std::variant<Tensors, std::filesystem::path>;
  using Parts = std::map<std::string, Part>;

  static constexpr int format_version = 1;

  /// Replaces `folder` in one step, so that a crash leaves the old checkpoint or the new one.
  static void write(const std::filesystem::path& folder, const Map& state, const Parts& parts);

  /// Opens a checkpoint. Throws Error if there is none, or if a newer ladon wrote it.
  explicit Checkpoint(std::filesystem::path folder);

  const std::filesystem::path& folder() const { return folder_; }
  /// What was given to `write`.
  const Config& state() const { return state_; }
  std::filesystem::path file(std::string_view part) const;
  Tensors read(std::string_view part) const { return read_safetensors(file(part)); }

 private:
  std::filesystem::path folder_;
  Config state_;
};

}  // namespace ladon
