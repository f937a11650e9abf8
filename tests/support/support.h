#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ladon::test {

/// A new folder that is removed with all its content.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  /// Creates the folders on the way, and returns the file's full path.
  std::filesystem::path write(const std::filesystem::path& relative, std::string_view text) const;
  /// Throws if the file is not there.
  std::string read(const std::filesystem::path& relative) const;
  bool has(const std::filesystem::path& relative) const { return std::filesystem::exists(path_ / relative); }

 private:
  std::filesystem::path path_;
};

struct RunOptions {
  std::filesystem::path cwd;               ///< Empty to stay here.
  std::map<std::string, std::string> env;  ///< Added to this process's environment.
};

struct RunResult {
  int status = 0;  ///< 128 + N after signal N.
  std::string out;
  std::string err;
  long peak_kilobytes = 0;
};

/// A program that runs beside the test, and is killed if the test ends first.
class Process {
 public:
  explicit Process(const std::vector<std::string>& argv, const RunOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  std::string errors_so_far() const { return output_.has("err") ? output_.read("err") : ""; }
  RunResult wait();

 private:
  TempDir output_;
  pid_t pid_;
};

RunResult run_program(const std::vector<std::string>& argv, const RunOptions& options = {});
RunResult run_ladon(std::vector<std::string> args, const RunOptions& options = {});

/// Polls until `condition` holds. False if it still does not after a minute.
bool eventually(const std::function<bool()>& condition);

std::filesystem::path ladon_program();
std::filesystem::path source_dir();
/// The test data beside the checkout, which users lack. Tests that need it skip without it.
std::optional<std::filesystem::path> shared_dir();
/// The Python that has Hydra and transformers, after `scripts/test --reference`.
std::optional<std::filesystem::path> reference_python();

/// The message of the exception that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

}  // namespace ladon::test
