#include "tests/support/support.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> if_present(const fs::path& path) {
  return fs::exists(path) ? std::optional(path) : std::nullopt;
}

void redirect(int descriptor, const fs::path& file, int flags) {
  dup2(open(file.c_str(), flags | O_CLOEXEC, 0600), descriptor);
}

}  // namespace

TempDir::TempDir() {
  std::string pattern = (fs::temp_directory_path() / "ladon-test-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = fs::canonical(pattern);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempDir::write(const fs::path& relative, std::string_view text) const {
  fs::path file = path_ / relative;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
  return file;
}

std::string TempDir::read(const fs::path& relative) const {
  const std::ifstream file(path_ / relative, std::ios::binary);
  if (!file) throw std::runtime_error("there is no file " + (path_ / relative).string());
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

Process::Process(const std::vector<std::string>& argv, const RunOptions& options) : pid_(fork()) {
  if (pid_ < 0) throw std::runtime_error("cannot start " + argv[0]);
  if (pid_ > 0) return;

  redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
  redirect(STDOUT_FILENO, output_.path() / "out", O_WRONLY | O_CREAT | O_APPEND);
  redirect(STDERR_FILENO, output_.path() / "err", O_WRONLY | O_CREAT | O_APPEND);
  // A shell that runs the tests in the background, or nohup, has these ignored.
  for (const int signal : {SIGINT, SIGHUP}) std::signal(signal, SIG_DFL);
  for (const auto& [name, value] : options.env) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  words.reserve(argv.size() + 1);
  for (const std::string& word : argv) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  if (options.cwd.empty() || chdir(options.cwd.c_str()) == 0) execvp(words[0], words.data());
  _exit(127);
}

Process::~Process() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

RunResult Process::wait() {
  int status = 0;
  rusage usage{};
  wait4(pid_, &status, 0, &usage);
  pid_ = 0;
  const auto text = [this](const char* name) { return output_.has(name) ? output_.read(name) : ""; };
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), text("out"), text("err"),
          usage.ru_maxrss};
}

RunResult run_program(const std::vector<std::string>& argv, const RunOptions& options) {
  return Process(argv, options).wait();
}

RunResult run_ladon(std::vector<std::string> args, const RunOptions& options) {
  args.insert(args.begin(), ladon_program().string());
  return run_program(args, options);
}

bool eventually(const std::function<bool()>& condition) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  for (; !condition(); std::this_thread::sleep_for(10ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

fs::path ladon_program() { return LADON_PROGRAM; }
fs::path source_dir() { return LADON_SOURCE_DIR; }
std::optional<fs::path> shared_dir() {
  const fs::path folder = source_dir().parent_path() / "shared";
  return fs::exists(folder / "conformance") ? std::optional(folder) : std::nullopt;
}

std::optional<fs::path> reference_python() { return if_present(source_dir() / ".deps/reference/bin/python"); }

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace ladon::test
