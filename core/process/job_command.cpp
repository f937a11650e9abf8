#include "core/process/job_command.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>

#include "core/process/descendants.h"
#include "core/process/program.h"
#include "core/process/signals.h"
#include "core/process/this_process.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Whether a program's output should be copied to `file`. A program in the foreground keeps its terminal instead, and
/// one whose output already goes to the file needs no copy.
bool needs_copy(const fs::path& file) {
  struct stat out{};
  struct stat log{};
  if (tcgetpgrp(STDOUT_FILENO) == getpgrp()) return false;
  return fstat(STDOUT_FILENO, &out) != 0 || stat(file.c_str(), &log) != 0 || out.st_ino != log.st_ino ||
         out.st_dev != log.st_dev;
}

/// Passes a program's standard output and error on to this process's own, and copies both to a file.
class Tee {
 public:
  explicit Tee(const fs::path& file) : file_(Descriptor::open(file, O_WRONLY | O_CREAT | O_APPEND)) {
    for (const Pipe& pipe : pipes_) fcntl(pipe.read_end.number(), F_SETFL, O_NONBLOCK);
  }

  /// Redirects the two streams. Call it in the child.
  void connect() const {
    for (int i = 0; i < 2; ++i) dup2(pipes_[i].write_end.number(), STDOUT_FILENO + i);
  }
  int source(int stream) const { return pipes_[stream].read_end.number(); }

  /// Copies what has come so far. It reads as much as a pipe can hold, so one call gets all that an ended program left.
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
  std::array<Pipe, 2> pipes_{Pipe::open(), Pipe::open()};
  std::string block_;
};

/// This process's environment, with NAME=VALUE `variables` added or replaced.
Words environment_with(const Words& variables) {
  Words environment = this_process::environment();
  for (const std::string& variable : variables) {
    const std::string name = variable.substr(0, variable.find('=') + 1);
    std::erase_if(environment, [&](const std::string& other) { return other.starts_with(name); });
  }
  environment.insert(environment.begin(), variables.begin(), variables.end());
  return environment;
}

/// A running command. Unless it succeeds, nothing that it has started outlives this object.
class JobCommand {
 public:
  JobCommand(const fs::path& folder, int rank) : descendants_(folder, rank) {
    if (needs_copy(folder / output_file)) tee_.emplace(folder / output_file);
    // If this process is to die with its parent, it must kill the command's processes first. So the parent's death only
    // wakes it, and the destructor raises the real signal.
    prctl(PR_GET_PDEATHSIG, &death_signal_);
    if (death_signal_ != 0) prctl(PR_SET_PDEATHSIG, SIGCHLD);
  }
  JobCommand(const JobCommand&) = delete;
  JobCommand& operator=(const JobCommand&) = delete;
  ~JobCommand() {
    if (process_ && process_->pid() != 0) {
      send_to_all(SIGKILL);
      process_->wait();
    }
    prctl(PR_SET_PDEATHSIG, death_signal_);
    if (is_orphan()) raise(death_signal_);
  }

  CommandEnd run(Words words, Words variables) {
    variables.push_back(descendants_.mark());
    process_.emplace(start_program({std::move(words), environment_with(variables)}, {}, [this] {
      signals_.release();
      if (tee_) tee_->connect();
    }));
    while (!process_->try_reap()) {
      // The time limit matters only if another thread has taken the SIGCHLD.
      wait_for_input({signals_.descriptor(), tee_ ? tee_->source(0) : -1, tee_ ? tee_->source(1) : -1},
                     std::chrono::milliseconds(200));
      if (tee_) tee_->pump();
      take_signals();
    }
    take_signals();
    if (!process_->status().is_success() || stop_signal_ != 0) descendants_.end();
    if (tee_) tee_->pump();
    return {process_->status(), stop_signal_};
  }

 private:
  bool is_orphan() const { return death_signal_ != 0 && getppid() != parent_; }

  void send_to_all(int signal) const {
    const std::vector<pid_t> marked = descendants_.find();
    for (const pid_t pid : marked) kill(pid, signal);
    // The command may have dropped the mark from its own environment.
    if (std::ranges::count(marked, process_->pid()) == 0) process_->send(signal);
  }

  void take_signals() {
    bool is_urgent = is_orphan();
    for (signalfd_siginfo details{}; read(signals_.descriptor(), &details, sizeof details) > 0;) {
      const auto number = static_cast<int>(details.ssi_signo);
      if (number == SIGINT && ctrl_c_.is_second(static_cast<pid_t>(details.ssi_pid))) is_urgent = true;
      // The terminal has sent its Ctrl-C to the command too, and a program may take a second one as an order to abort.
      if (number != SIGCHLD) stop(number, number != SIGINT || details.ssi_code != SI_KERNEL);
    }
    if (pending_stop_signal() != 0) stop(pending_stop_signal(), true);
    if (!is_urgent) return;
    process_->send(SIGKILL);
    descendants_.end();
    if (is_orphan() && getpgrp() == getpid()) kill(0, SIGKILL);
  }

  void stop(int signal, bool passes_on) {
    if (stop_signal_ != 0) return;
    stop_signal_ = signal;
    if (passes_on) send_to_all(signal);
  }

  Descendants descendants_;
  HeldSignals signals_;
  CtrlC ctrl_c_;
  std::optional<Tee> tee_;
  pid_t parent_ = getppid();
  int death_signal_ = 0;
  std::optional<Subprocess> process_;
  int stop_signal_ = 0;
};

}  // namespace

CommandEnd run_job_command(Words words, Words variables, const fs::path& folder, int rank) {
  return JobCommand(folder, rank).run(std::move(words), std::move(variables));
}

}  // namespace ladon
