#include "core/process/job_command.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <optional>

#include "core/process/descendants.h"
#include "core/process/keeper.h"
#include "core/process/signals.h"
#include "core/process/this_process.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// The streams of a program that go through this process, which copies them to `file` and outlives their reader. A
/// program in the foreground keeps its terminal, and one whose output already goes to the file needs no copy.
std::vector<int> streams_to_relay(const fs::path& file) {
  struct stat stream{};
  struct stat log{};
  if (tcgetpgrp(STDOUT_FILENO) == getpgrp()) {
    if (fstat(STDERR_FILENO, &stream) == 0 && S_ISFIFO(stream.st_mode)) return {STDERR_FILENO};
    return {};
  }
  if (fstat(STDOUT_FILENO, &stream) == 0 && stat(file.c_str(), &log) == 0 && stream.st_ino == log.st_ino &&
      stream.st_dev == log.st_dev)
    return {};
  return {STDOUT_FILENO, STDERR_FILENO};
}

/// Passes one of a program's output streams on to this process's own, and copies it to a file.
class Tee {
 public:
  Tee(int stream, const fs::path& file, Readers readers)
      : stream_(stream), file_(Descriptor::open(file, O_WRONLY | O_CREAT | O_APPEND, readers)) {
    fcntl(source(), F_SETFL, O_NONBLOCK);
  }

  /// Redirects the stream. Call it in the child.
  void connect() const { dup2(pipe_.write_end.number(), stream_); }
  int source() const { return pipe_.read_end.number(); }

  /// Copies all that has come so far, so one call gets all that an ended program left.
  void pump() {
    int waiting = 0;
    ioctl(source(), FIONREAD, &waiting);
    block_.resize(static_cast<std::size_t>(waiting));
    const ssize_t count = read(source(), block_.data(), block_.size());
    if (count <= 0) return;
    file_.write_all({block_.data(), static_cast<std::size_t>(count)});
    std::fwrite(block_.data(), 1, static_cast<std::size_t>(count), stream_ == STDOUT_FILENO ? stdout : stderr);
    std::fflush(stdout);
  }

 private:
  int stream_;
  Descriptor file_;
  Pipe pipe_ = Pipe::open();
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
  explicit JobCommand(Descendants descendants) : descendants_(std::move(descendants)) {}

  Keeper& start(Words words, Words variables, const fs::path& output, Readers readers) {
    for (const int stream : streams_to_relay(output)) tees_.emplace_back(stream, output, readers);
    variables.push_back(descendants_.mark());
    return own_keeper_.emplace(ProgramCall{std::move(words), environment_with(variables)}, descendants_, [this] {
      signals_.release();
      std::ranges::for_each(tees_, &Tee::connect);
    });
  }

  CommandEnd watch(Keeper& keeper, const std::function<void()>& meanwhile) {
    keeper_ = &keeper;
    std::vector<int> watched = {signals_.descriptor(), keeper_->descriptor()};
    for (const Tee& tee : tees_) watched.push_back(tee.source());
    while (!keeper_->status()) {
      // The time limit is for `meanwhile`, and for a stop signal that another thread has taken.
      wait_for_input(watched, std::chrono::milliseconds(200));
      std::ranges::for_each(tees_, &Tee::pump);
      take_signals();
      meanwhile();
    }
    take_signals();
    const ExitStatus status = *keeper_->status();
    if (status.is_success() && stop_signal_ == 0) {
      keeper_->dismiss();
    } else {
      keeper_->end_all();
      descendants_.end();  // The keeper may itself have been killed.
    }
    std::ranges::for_each(tees_, &Tee::pump);
    return {status, stop_signal_};
  }

 private:
  void send_to_all(int signal) {
    const std::vector<pid_t> marked = descendants_.find();
    for (const pid_t pid : marked) kill(pid, signal);
    // The command may have dropped the mark from its own environment.
    if (std::ranges::count(marked, keeper_->program()) == 0 && !keeper_->status()) kill(keeper_->program(), signal);
  }

  void take_signals() {
    bool is_urgent = false;
    for (signalfd_siginfo details{}; read(signals_.descriptor(), &details, sizeof details) > 0;) {
      const auto number = static_cast<int>(details.ssi_signo);
      if (number == SIGINT && ctrl_c_.is_second(static_cast<pid_t>(details.ssi_pid))) is_urgent = true;
      // The terminal has sent its Ctrl-C to the command too, and a program may take a second one as an order to abort.
      if (number != SIGCHLD) stop(number, number != SIGINT || details.ssi_code != SI_KERNEL);
    }
    if (pending_stop_signal() != 0) stop(pending_stop_signal(), true);
    if (is_urgent) keeper_->end_all();
  }

  void stop(int signal, bool passes_on) {
    if (stop_signal_ != 0) return;
    stop_signal_ = signal;
    if (passes_on) send_to_all(signal);
  }

  Descendants descendants_;
  HeldSignals signals_;
  CtrlC ctrl_c_;
  std::vector<Tee> tees_;
  std::optional<Keeper> own_keeper_;
  Keeper* keeper_ = nullptr;
  int stop_signal_ = 0;
};

}  // namespace

CommandEnd run_job_command(Words words, Words variables, const fs::path& folder, int rank, Readers output_readers,
                           const std::function<void()>& meanwhile) {
  JobCommand command({folder, rank});
  return command.watch(command.start(std::move(words), std::move(variables), folder / output_file, output_readers),
                       meanwhile);
}

CommandEnd watch_job_command(Keeper& keeper, const Descendants& descendants, const std::function<void()>& begin,
                             const std::function<void()>& meanwhile) {
  JobCommand command(descendants);
  begin();
  return command.watch(keeper, meanwhile);
}

}  // namespace ladon
