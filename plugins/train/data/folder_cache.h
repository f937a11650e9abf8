#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include <ladon/train/data.h>

#include "plugins/train/data/load_context.h"

namespace ladon::train {

/// Stores each entry as a checkpoint folder that is named by its fingerprint. So an entry is complete, has a checksum,
/// and is never out of date.
class FolderCache final : public DataCache {
 public:
  enum class Access : bool { read, fill };

  /// Without a folder it keeps nothing.
  FolderCache(std::optional<std::filesystem::path> folder, Access access, LoadContext& context)
      : folder_(std::move(folder)), access_(access), context_(context) {}

  Tensors get(const std::string& fingerprint, const std::function<Tensors()>& make) override;
  /// For data that keeps an entry of its own kind there.
  const std::optional<std::filesystem::path>& ask_for_folder() {
    was_asked_ = true;
    return folder_;
  }
  bool must_fill() const { return access_ == Access::fill; }
  bool was_asked() const { return was_asked_; }
  LoadContext& context() const { return context_; }

 private:
  std::optional<Tensors> read(const std::filesystem::path& entry) const;

  std::optional<std::filesystem::path> folder_;
  Access access_;
  LoadContext& context_;
  bool was_asked_ = false;
};

}  // namespace ladon::train
