#include "plugins/train/data/token_cache.h"

#include <fcntl.h>

#include <fmt/format.h>

#include "plugins/train/data/folder_cache.h"

namespace ladon::train {
namespace {

namespace fs = std::filesystem;

// An entry is written under another name, which only the holder of the entry's lock uses. So a reader needs no lock,
// and the next writer replaces whatever a killed one has left.
class TokenCacheEntry {
 public:
  TokenCacheEntry(const fs::path& folder, const std::string& key, const LoadContext& context)
      : folder_(folder),
        file_(folder / (key + ".tokens")),
        draft_(folder / fmt::format(".{}.partial", key)),
        lock_file_(folder / fmt::format(".{}.lock", key)),
        context_(context) {}

  std::optional<TokenFile> read() const {
    if (!fs::exists(file_)) return std::nullopt;
    std::optional<TokenFile> kept = TokenFile::open(Descriptor::open(file_, O_RDONLY));
    if (kept) context_.note("Reading the preprocessed data from " + file_.string());
    return kept;
  }

  /// The entry's tokens, or else nothing, and then this process has the lock and an empty draft.
  std::optional<TokenFile> read_or_claim(Readers readers) {
    if (std::optional<TokenFile> kept = read()) return kept;
    fs::create_directories(folder_);
    lock_ = FileLock::try_lock(lock_file_);
    if (!lock_) {
      context_.note(fmt::format("Waiting for the process that writes {}", file_.string()));
      lock_.emplace(lock_file_);
    }
    if (std::optional<TokenFile> kept = read()) return kept;
    if (fs::exists(file_)) {
      log::warn(fmt::format("The cache entry {} is damaged, so the data is preprocessed again", file_.string()));
    }
    fs::remove(draft_);
    output_ = Descriptor::open(draft_, O_RDWR | O_CREAT | O_EXCL, readers);
    return std::nullopt;
  }

  // The file is not synced, since its checksum tells if a power cut has damaged it.
  TokenFile write(const TokenRecipe& recipe) {
    log::info("Writing the preprocessed data to " + file_.string());
    std::error_code failure;
    try {
      TokenWriter writer(std::move(*output_), folder_, recipe.shape);
      TokenFile made = recipe.tokenize(writer);
      fs::rename(draft_, file_, failure);
      // The draft is gone if the cache was deleted meanwhile, or where a file system has no locks. Its mapping holds.
      if (failure) log::warn(fmt::format("Cannot keep {}: {}", file_.string(), failure.message()));
      return made;
    } catch (...) {
      fs::remove(draft_, failure);
      throw;
    }
  }

 private:
  fs::path folder_;
  fs::path file_;
  fs::path draft_;
  fs::path lock_file_;
  const LoadContext& context_;
  std::optional<FileLock> lock_;
  std::optional<Descriptor> output_;
};

}  // namespace

TokenFile find_or_tokenize(DataCache& cache, const TokenRecipe& recipe) {
  LoadContext fallback;
  const LoadContext& context = context_of(cache, fallback);
  auto* trainers = dynamic_cast<FolderCache*>(&cache);
  const std::optional<fs::path> folder = trainers != nullptr ? trainers->ask_for_folder() : std::nullopt;
  if (folder) {
    TokenCacheEntry entry(*folder, recipe.key, context);
    const bool keeps = recipe.is_key_complete || trainers->must_fill();
    bool is_claimed = false;
    try {
      if (std::optional<TokenFile> kept = keeps ? entry.read_or_claim(recipe.readers) : entry.read()) return *kept;
      is_claimed = keeps;
    } catch (const std::runtime_error& error) {
      if (trainers->must_fill()) throw;
      context.warn(fmt::format("The tokens are not cached, and each rank makes its own: {}", error.what()));
    }
    if (is_claimed) return entry.write(recipe);
  }
  const fs::path scratch = context.scratch_folder ? *context.scratch_folder : fs::temp_directory_path();
  TokenWriter writer(open_unnamed_file(scratch), scratch, recipe.shape);
  return recipe.tokenize(writer);
}

}  // namespace ladon::train
