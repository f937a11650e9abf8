#pragma once

#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/process/readers.h"

namespace ladon {

/// The permissions of a new file, before the umask.
constexpr mode_t mode_for(Readers readers) { return readers == Readers::owner ? 0600 : 0666; }

/// Throws Error: "cannot <action>: <the reason in errno>".
[[noreturn]] void fail_with_errno(std::string_view action, const std::filesystem::path& path = {});

/// An open file. Failures are thrown as Error, with its name.
class Descriptor {
 public:
  /// Takes over the result of a call such as socket(); a negative result is reported as a failure to open `name`.
  Descriptor(int number, std::filesystem::path name);
  /// `flags` are those of open(2). For `Readers::owner`, a regular file that exists loses its other readers.
  static Descriptor open(const std::filesystem::path& file, int flags, Readers readers = Readers::anyone);

  Descriptor(Descriptor&& other) noexcept : number_(other.release()), name_(std::move(other.name_)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    std::swap(name_, other.name_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int number() const { return number_; }
  int release() { return std::exchange(number_, -1); }

  /// Reads from the present position to the end.
  std::string read_all() const;
  void write_all(std::string_view content) const;
  /// For a socket. It gives up silently if the peer is gone, which the next read shows.
  void send_all(std::string_view content) const;
  void sync() const;

 private:
  int number_;
  std::filesystem::path name_;
};

/// Both ends are closed by an exec.
struct Pipe {
  static Pipe open();

  Descriptor read_end;
  Descriptor write_end;
};

/// Waits until one of the descriptors has something to read or has been closed, but no longer than `longest`. Returns
/// whether one has. Negative descriptors are passed over.
bool wait_for_input(const std::vector<int>& descriptors, std::chrono::milliseconds longest);

/// write_file without the syncs, for a file that can be made again. No crash of the process leaves it half written,
/// but a power cut may.
void replace_file(const std::filesystem::path& file, std::string_view content, Readers readers = Readers::anyone);

/// Who may read a file now. It is anyone for one that is missing.
Readers readers_of(const std::filesystem::path& file);

/// Call it before a fork, which would double what is buffered, and before _exit, which would drop it.
void flush_output();

}  // namespace ladon
