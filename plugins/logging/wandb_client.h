#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <thread>

#include "core/process/descriptor.h"
#include "core/process/subprocess.h"

namespace ladon::logging {

/// The official wandb client, driven by wandb_relay.py in a process that dies with this one. What it has to say goes to
/// the job's log. Its input is a file and no pipe, so a slow client or a dead server never holds the job up.
class WandbClient {
 public:
  /// The client keeps its files in `folder`. `advice` ends the warning that the run is not, or not wholly, uploaded.
  /// A client that cannot be started, or that fails, is reported in the log.
  WandbClient(const std::filesystem::path& folder, std::string advice);
  WandbClient(const WandbClient&) = delete;
  WandbClient& operator=(const WandbClient&) = delete;
  ~WandbClient() { give_up({}); }

  /// Sends one of the messages that wandb_relay.py describes.
  void send(const std::string& json);
  /// Call it after the last message. Returns whether the server has everything. The client is killed if it needs
  /// longer, and sooner after a stop signal.
  bool await_upload(std::chrono::duration<double> longest);

  /// The longest wait of a job that has to make room, because it has been stopped or has failed.
  static constexpr std::chrono::duration<double> short_wait{10};

 private:
  void start(const std::filesystem::path& folder);
  void listen(const Descriptor& output);
  void give_up(const std::string& why);
  void warn(const std::string& why) const;

  std::string advice_;
  std::optional<Descriptor> input_;
  std::optional<Subprocess> process_;
  Pipe dismissal_ = Pipe::open();  // A byte in it ends the listener.
  std::thread listener_;
  std::atomic<bool> has_ended_ = false;
  bool is_uploaded_ = false;
};

}  // namespace ladon::logging
