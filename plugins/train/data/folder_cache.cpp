#include "plugins/train/data/folder_cache.h"

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/torch/checkpoint.h>

namespace ladon::train {

namespace fs = std::filesystem;

Tensors FolderCache::get(const std::string& fingerprint, const std::function<Tensors()>& make) {
  was_asked_ = true;
  if (!folder_) return make();
  const fs::path entry = *folder_ / fingerprint;
  std::optional<FileLock> lock;  // Jobs that fill the same entry take turns, and all but the first find it there.
  if (access_ == Access::fill) {
    fs::create_directories(*folder_);
    lock.emplace(*folder_ / fmt::format(".{}.lock", fingerprint));
  }
  if (std::optional<Tensors> kept = read(entry)) return std::move(*kept);

  Tensors made = make();
  if (access_ == Access::fill) {
    Checkpoint::write(entry, {}, {{"data", made}});
    context_.note("Wrote the preprocessed data to " + entry.string());
  }
  return made;
}

std::optional<Tensors> FolderCache::read(const fs::path& entry) const {
  if (!fs::exists(entry)) return std::nullopt;
  try {
    const Checkpoint kept(entry);
    kept.verify();
    context_.note("Reading the preprocessed data from " + entry.string());
    return kept.read("data");
  } catch (const DamagedCheckpoint&) {
    context_.warn(fmt::format("The cache entry {} is damaged, so the data is preprocessed again", entry.string()));
    return std::nullopt;
  }
}

LoadContext& context_of(DataCache& cache, LoadContext& fallback) {
  const auto* trainers = dynamic_cast<const FolderCache*>(&cache);
  return trainers != nullptr ? trainers->context() : fallback;
}

}  // namespace ladon::train
