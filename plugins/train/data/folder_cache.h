#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include <ladon/train/data.h>

namespace ladon::train {

/// Stores each entry as a checkpoint folder that is named by its fingerprint. So an entry is complete, has a checksum,
/// and is never out of date.
class FolderCache final : public DataCache {
 public:
  enum class Access : bool { read, fill };

  /// Without a folder it keeps nothing. `reports` is whether this rank logs.
  FolderCache(std::optional<std::filesystem::path> folder, Access access, bool reports)
      : folder_(std::move(folder)), access_(access), reports_(reports) {}

  Tensors get(const std::string& fingerprint, const std::function<Tensors()>& make) override;
  bool was_asked() const { return was_asked_; }

 private:
  std::optional<Tensors> read(const std::filesystem::path& entry) const;

  std::optional<std::filesystem::path> folder_;
  Access access_;
  bool reports_;
  bool was_asked_ = false;
};

}  // namespace ladon::train
