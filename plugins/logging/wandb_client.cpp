#include "plugins/logging/wandb_client.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <set>

#include <fmt/format.h>

#include <ladon/log.h>

#include "core/process/program.h"
#include "core/process/signals.h"
#include "core/process/this_process.h"
#include "wandb_relay.h"

namespace ladon::logging {
namespace {

using namespace std::chrono_literals;

/// Not a setting, because a config must not be able to name a program to run.
std::string client_python() { return this_process::variable("LADON_WANDB_PYTHON").value_or("python3"); }

/// Passes on to the log what matters of the output of the relay and the client, and each line only once.
class ClientOutput {
 public:
  void add(std::string_view bytes) {
    for (const char byte : bytes) {
      if (byte != '\n') {
        line_ += byte;
      } else if (!line_.empty()) {
        report(std::exchange(line_, {}));
      }
    }
  }

  std::string failure;
  bool has_error = false;

 private:
  void report(std::string_view line) {
    const auto take = [&](std::string_view prefix) {
      const bool is_there = line.starts_with(prefix);
      if (is_there) line.remove_prefix(prefix.size());
      return is_there;
    };
    if (take("FAILED ")) failure = line;
    take("wandb: ");
    const bool is_error = take("ERROR ");
    const bool is_warning = take("WARNING ") || line.starts_with("Network error");
    // When the server refuses rows, the client only warns of it, and then ends as if all were well.
    has_error = has_error || is_error || line.starts_with("Fatal error");
    if (is_error || is_warning) {
      if (warnings_.emplace(line).second) log::warn(fmt::format("Weights & Biases: {}", line));
    } else {
      (take("NOTE ") ? log::info : log::debug)(fmt::format("Weights & Biases: {}", line));
    }
  }

  std::string line_;
  std::set<std::string> warnings_;
};

}  // namespace

WandbClient::WandbClient(const std::filesystem::path& folder, std::string advice) : advice_(std::move(advice)) {
  try {
    start(folder);
  } catch (const CannotRun& error) {
    warn(fmt::format("{}; LADON_WANDB_PYTHON can name a Python that has the wandb client", error.what()));
  } catch (const std::exception& error) {
    warn(error.what());
  }
}

void WandbClient::start(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  fs::create_directories(folder);
  fs::permissions(folder, fs::perms::owner_all);  // The client's own logs hold its settings.
  replace_file(folder / "relay.py", wandb_relay_script);
  // Each side opens the input by itself, to have its own position in it.
  Descriptor input = Descriptor::open(folder / "input.jsonl", O_WRONLY | O_CREAT | O_TRUNC);
  const Descriptor followed = Descriptor::open(folder / "input.jsonl", O_RDONLY);
  fs::remove(folder / "input.jsonl");

  Pipe output = Pipe::open();
  const ProgramCall call{{client_python(), (folder / "relay.py").string()}, this_process::environment()};
  process_.emplace(start_program(call, {.leads_group = true}, [&] {
    dup2(followed.number(), STDIN_FILENO);
    dup2(output.write_end.number(), STDOUT_FILENO);
    dup2(output.write_end.number(), STDERR_FILENO);
    for (const int number : stop_signals) signal(number, SIG_IGN);  // A job that is stopping still has rows to send.
    unblock_all_signals();
  }));
  input_ = std::move(input);
  listener_ = thread_without_signals(
      [this, lines = std::make_shared<Descriptor>(std::move(output.read_end))] { listen(*lines); });
}

// This thread owns the process until it is joined. The pipe's end proves nothing, since the client's service holds it.
void WandbClient::listen(const Descriptor& output) {
  ClientOutput said;
  const auto read_some = [&] {
    std::array<char, 4096> bytes{};
    const ssize_t size = wait_for_input({output.number()}, 0ms) ? read(output.number(), bytes.data(), bytes.size()) : 0;
    if (size > 0) said.add({bytes.data(), static_cast<std::size_t>(size)});
    return size > 0;
  };
  for (bool is_gone = false; !is_gone;) {
    const bool is_dismissed = wait_for_input({dismissal_.read_end.number()}, 50ms);
    is_gone = process_->try_reap();
    while (read_some()) continue;
    if (is_dismissed && !is_gone) return;
  }
  if (const ExitStatus status = process_->status(); !status.is_success()) {
    warn(said.failure.empty() ? "the client " + status.describe() : said.failure);
  } else if (said.has_error) {
    warn("the client has reported the error above");
  } else {
    log::info("Weights & Biases: The run is uploaded");
    is_uploaded_ = true;
  }
  has_ended_ = true;
}

void WandbClient::send(const std::string& json) try {
  if (input_ && !has_ended_) input_->write_all(json + '\n');
} catch (const Error& error) {
  give_up(error.what());
}

bool WandbClient::await_upload(std::chrono::duration<double> longest) {
  const auto start = std::chrono::steady_clock::now();
  while (input_ && !has_ended_ && std::chrono::steady_clock::now() - start < longest) {
    std::this_thread::sleep_for(10ms);
    if (pending_stop_signal() != 0) longest = std::min(longest, short_wait);
  }
  give_up(fmt::format("the server had not taken everything {:g} s after the job's end", longest.count()));
  return is_uploaded_;
}

void WandbClient::give_up(const std::string& why) {
  input_.reset();
  if (!listener_.joinable()) return;
  std::ignore = write(dismissal_.write_end.number(), "", 1);
  listener_.join();
  if (process_->kill() && !why.empty()) warn(why);
}

void WandbClient::warn(const std::string& why) const {
  log::warn(fmt::format("The live upload to Weights & Biases is incomplete: {}", why));
  log::warn(advice_);
}

}  // namespace ladon::logging
