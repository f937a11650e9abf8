#include "core/process/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <span>
#include <system_error>

#include <fmt/format.h>

#include <ladon/error.h>

#include "core/process/descendants.h"
#include "core/process/signals.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

std::array<Descriptor, 2> make_pipe() {
  std::array ends{-1, -1};
  std::ignore = pipe2(ends.data(), O_CLOEXEC);
  return {Descriptor(ends[0], "a pipe"), Descriptor(ends[1], "a pipe")};
}

/// A program in the foreground keeps its terminal, and one whose output already goes to the file needs no copy.
bool needs_copy(const fs::path& file) {
  struct stat out{};
  struct stat log{};
  if (tcgetpgrp(STDOUT_FILENO) == getpgrp()) return false;
  return fstat(STDOUT_FILENO, &out) != 0 || stat(file.c_str(), &log) != 0 || out.st_ino != log.st_ino ||
         out.st_dev != log.st_dev;
}

/// Passes a program's two streams on, and copies them to a file.
class Tee {
 public:
  explicit Tee(const fs::path& file) : file_(Descriptor::open(file, O_WRONLY | O_CREAT | O_APPEND)) {
    for (const auto& pipe : pipes_) fcntl(pipe[0].number(), F_SETFL, O_NONBLOCK);
  }

  /// In the child.
  void connect() const {
    for (int i = 0; i < 2; ++i) dup2(pipes_[i][1].number(), STDOUT_FILENO + i);
  }
  int source(int stream) const { return pipes_[stream][0].number(); }

  /// Takes as much as a pipe can hold, so one call gets all that a program has left.
  void pump() {
    for (int i = 0; i < 2; ++i) {
      block_.resize(static_cast<std::size_t>(fcntl(source(i), F_GETPIPE_SZ)));
      const ssize_t count = read(source(i), block_.data(), block_.size());
      if (count <= 0) continue;
      file_.write_all({block_.data(), static_cast<std::size_t>(count)});
      std::fwrite(block_.data(), 1, static_cast<std::size_t>(count), i == 0 ? stdout : stderr);
      std::fflush(stdout);
    }
  }

 private:
  Descriptor file_;
  std::array<std::array<Descriptor, 2>, 2> pipes_{make_pipe(), make_pipe()};
  std::string block_;
};

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Words environment_with(Words variables) {
  const std::size_t own = variables.size();
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const auto has_its_name = [&](const std::string& other) {
      return variable.starts_with(other.substr(0, other.find('=') + 1));
    };
    if (std::ranges::none_of(std::span(variables).first(own), has_its_name)) variables.emplace_back(variable);
  }
  return variables;
}

/// A running command. Unless it succeeds, nothing that it has started outlives this object.
class Child {
 public:
  Child(const fs::path& folder, int rank) : descendants_(folder, rank) {
    if (needs_copy(folder / output_file)) tee_.emplace(folder / output_file);
    // A process that was to die with its parent now takes the command's processes along first.
    prctl(PR_GET_PDEATHSIG, &death_signal_);
    if (death_signal_ != 0) prctl(PR_SET_PDEATHSIG, SIGCHLD);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ > 0) {
      for (const pid_t pid : everyone()) kill(pid, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
    prctl(PR_SET_PDEATHSIG, death_signal_);
    if (is_orphan()) raise(death_signal_);
  }

  void start(Words words, Words variables) {
    variables.push_back(descendants_.mark());
    Words environment = environment_with(std::move(variables));
    const std::vector<char*> argv = pointers_to(words);
    const std::vector<char*> envp = pointers_to(environment);
    auto [failure, report] = make_pipe();
    const pid_t self = getpid();
    std::fflush(nullptr);
    pid_ = fork();
    if (pid_ < 0) fail_with_errno("run", words[0]);
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      signals_.release();
      if (tee_) tee_->connect();
      if (getppid() == self) execvpe(argv[0], argv.data(), envp.data());
      std::ignore = write(report.number(), &errno, sizeof(int));
      _exit(EXIT_FAILURE);
    }
    close(report.release());
    if (int error = 0; read(failure.number(), &error, sizeof error) > 0)
      throw Error(fmt::format("cannot run '{}': {}", words[0], std::generic_category().message(error)));
  }

  /// Passes on a stop signal, and returns the status of waitpid.
  int wait() {
    // Only where another thread has taken the signal does it come to the time-out.
    constexpr int longest_ms = 200;
    int status = 0;
    while (waitpid(pid_, &status, WNOHANG) == 0) {
      std::array<pollfd, 3> sources{{{signals_.descriptor(), POLLIN},
                                     {tee_ ? tee_->source(0) : -1, POLLIN},
                                     {tee_ ? tee_->source(1) : -1, POLLIN}}};
      poll(sources.data(), sources.size(), longest_ms);
      if (tee_) tee_->pump();
      take_signals();
    }
    pid_ = 0;
    take_signals();
    if (status != 0 || stop_signal_ != 0) descendants_.end();
    if (tee_) tee_->pump();
    return status;
  }

  int stop_signal() const { return stop_signal_; }

 private:
  bool is_orphan() const { return death_signal_ != 0 && getppid() != parent_; }

  std::vector<pid_t> everyone() const {
    std::vector<pid_t> all = descendants_.find();
    if (pid_ > 0 && std::ranges::count(all, pid_) == 0) all.push_back(pid_);
    return all;
  }

  void take_signals() {
    bool is_urgent = is_orphan();
    for (signalfd_siginfo details{}; read(signals_.descriptor(), &details, sizeof details) > 0;) {
      const auto number = static_cast<int>(details.ssi_signo);
      if (number == SIGINT && ctrl_c_.is_second(static_cast<pid_t>(details.ssi_pid))) is_urgent = true;
      // Ctrl-C has reached all that are in the foreground, and a program may take a second one as an order to abort.
      if (number != SIGCHLD) stop(number, number != SIGINT || details.ssi_code != SI_KERNEL);
    }
    if (pending_stop_signal() != 0) stop(pending_stop_signal(), true);
    if (!is_urgent) return;
    if (pid_ > 0) kill(pid_, SIGKILL);
    descendants_.end();
    if (is_orphan() && getpgrp() == getpid()) kill(0, SIGKILL);
  }

  void stop(int signal, bool passes_on) {
    if (stop_signal_ != 0) return;
    stop_signal_ = signal;
    if (!passes_on) return;
    for (const pid_t pid : everyone()) kill(pid, signal);
  }

  Descendants descendants_;
  HeldSignals signals_;
  CtrlC ctrl_c_;
  std::optional<Tee> tee_;
  pid_t parent_ = getppid();
  int death_signal_ = 0;
  pid_t pid_ = 0;
  int stop_signal_ = 0;
};

}  // namespace

ChildEnd run_child(Words words, Words variables, const fs::path& folder, int rank) {
  Child child(folder, rank);
  child.start(std::move(words), std::move(variables));
  const int status = child.wait();
  return {status, child.stop_signal()};
}

}  // namespace ladon
