#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace ladon {

// Failures are thrown as Error, with the path and the system's reason.

std::string read_file(const std::filesystem::path& file);

/// Writes a temporary file, syncs it and renames it, so that `file` is always wholly old or wholly new.
void write_file(const std::filesystem::path& file, std::string_view content);

/// Replaces a folder atomically: `fill` writes into an empty folder, which is synced and then takes `folder`'s place.
/// If `fill` throws or the process dies, `folder` stays as it was. On a file system that cannot swap two folders in one
/// step, a crash can leave the old one under another name; call recover_folder before reading.
void write_folder(const std::filesystem::path& folder, const std::function<void(const std::filesystem::path&)>& fill);

/// Undoes an interrupted write_folder, and says whether `folder` exists.
bool recover_folder(const std::filesystem::path& folder);

/// An exclusive flock on a file, which is created if need be. Forked children share it. It is released when the last
/// holder closes it or dies.
class FileLock {
 public:
  /// Waits for the lock.
  explicit FileLock(const std::filesystem::path& file);
  /// Empty when another process holds the lock.
  static std::optional<FileLock> try_lock(const std::filesystem::path& file);

  FileLock(FileLock&& other) noexcept;
  FileLock& operator=(FileLock&& other) noexcept;
  ~FileLock();

 private:
  explicit FileLock(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace ladon
