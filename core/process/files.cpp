#include <fcntl.h>
#include <sys/file.h>

#include <atomic>
#include <cerrno>
#include <cstdio>

#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/files.h>

#include "core/process/descriptor.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// A hidden name in the same folder, since a rename is atomic only within one file system.
fs::path beside(const fs::path& path, std::string_view suffix) {
  return path.parent_path() / fmt::format(".{}.{}", path.filename().string(), suffix);
}

void sync(const fs::path& path) { Descriptor::open(path.empty() ? "." : path, O_RDONLY).sync(); }

void move(const fs::path& from, const fs::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_with_errno("write", to);
}

void discard(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

/// Returns false if another process holds the lock and `mode` says not to wait.
bool lock(const Descriptor& descriptor, int mode, const fs::path& file) {
  while (flock(descriptor.number(), mode) != 0) {
    if (errno == EWOULDBLOCK) return false;
    // Cluster file systems are often mounted without locks. Running unguarded beats not running.
    if (errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP) break;
    if (errno != EINTR) fail_with_errno("lock", file);
  }
  return true;
}

void stage_and_rename(const fs::path& file, std::string_view content, Readers readers, bool syncs) {
  static std::atomic<unsigned> count;
  const fs::path staged = beside(file, fmt::format("{}-{}.partial", getpid(), count++));
  try {
    const Descriptor out(open(staged.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode_for(readers)), file);
    out.write_all(content);
    if (syncs) out.sync();  // Before the rename, or a power cut could leave the new name with no content.
    move(staged, file);
  } catch (...) {
    discard(staged);
    throw;
  }
  if (syncs) sync(file.parent_path());
}

}  // namespace

std::string read_file(const fs::path& file) { return Descriptor::open(file, O_RDONLY).read_all(); }

void write_file(const fs::path& file, std::string_view content) { write_file_for(Readers::anyone, file, content); }

void write_file_for(Readers readers, const fs::path& file, std::string_view content) {
  stage_and_rename(file, content, readers, true);
}

void replace_file(const fs::path& file, std::string_view content, Readers readers) {
  stage_and_rename(file, content, readers, false);
}

Readers readers_of(const fs::path& file) {
  std::error_code absent;
  const fs::perms permissions = fs::status(file, absent).permissions();
  const bool is_private =
      !absent && (permissions & (fs::perms::group_read | fs::perms::others_read)) == fs::perms::none;
  return is_private ? Readers::owner : Readers::anyone;
}

void write_folder(const fs::path& folder, const std::function<void(const fs::path&)>& fill) {
  const fs::path staged = beside(folder, "partial");
  const fs::path old = beside(folder, "old");
  const bool replaces = recover_folder(folder);
  discard(staged);
  discard(old);
  try {
    fs::create_directories(staged);
    fill(staged);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staged)) sync(entry.path());
    sync(staged);
    if (!replaces || renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, folder.c_str(), RENAME_EXCHANGE) != 0) {
      if (replaces) move(folder, old);
      move(staged, folder);
    }
  } catch (...) {
    discard(staged);
    recover_folder(folder);
    throw;
  }
  sync(folder.parent_path());  // The rename must be on disk before the old content is deleted.
  discard(staged);
  discard(old);
}

bool recover_folder(const fs::path& folder) {
  if (!fs::exists(folder) && fs::exists(beside(folder, "old"))) move(beside(folder, "old"), folder);
  return fs::exists(folder);
}

FileLock::FileLock(const fs::path& file) {
  Descriptor descriptor = Descriptor::open(file, O_RDWR | O_CREAT);
  lock(descriptor, LOCK_EX, file);
  descriptor_ = descriptor.release();
}

std::optional<FileLock> FileLock::try_lock(const fs::path& file) {
  Descriptor descriptor = Descriptor::open(file, O_RDWR | O_CREAT);
  if (!lock(descriptor, LOCK_EX | LOCK_NB, file)) return std::nullopt;
  return FileLock(descriptor.release());
}

FileLock::FileLock(FileLock&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

FileLock& FileLock::operator=(FileLock&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

FileLock::~FileLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace ladon
