#include "apps/runner/script/script_process.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include <fmt/format.h>

#include "apps/runner/script/wire.h"
#include "core/config/fail.h"
#include "core/process/signals.h"
#include "core/process/this_process.h"

namespace ladon {
namespace {

void send_descriptor(const Descriptor& socket, int number) {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof number)> control{};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(sizeof number);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), &number, sizeof number);
  while (sendmsg(socket.number(), &message, MSG_NOSIGNAL) < 0 && errno == EINTR) {
  }
}

}  // namespace

ScriptProcess::Sockets ScriptProcess::Sockets::open() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_with_errno("open a socket");
  return {Descriptor(ends[0], "a socket"), Descriptor(ends[1], "a socket")};
}

ScriptProcess::ScriptProcess(const ScriptCall& call) : name_(call.name()) {
  std::vector<std::string> environment = this_process::environment();
  environment.insert(environment.end(),
                     {descendants_.mark(), fmt::format("LADON_SCRIPT_CHANNEL={}", channel_.other.number())});
  flush_output();
  keeper_ = std::make_unique<Keeper>(ProgramCall{call.words(), std::move(environment)}, descendants_, [&] {
    fcntl(channel_.other.number(), F_SETFD, 0);
    std::ignore = chdir(call.cwd.c_str());
    unblock_all_signals();
  });
  close(channel_.other.release());
}

ScriptProcess::~ScriptProcess() {
  if (!is_waiting_) return;
  shutdown(channel_.own.number(), SHUT_WR);
  // The script gets the time to run its `finally` blocks and exit handlers.
  wait_for_input({keeper_->descriptor()}, std::chrono::seconds(has_answered_ ? 10 : 0));
}

Descriptor ScriptProcess::send(std::string_view name, Map request) const {
  flush_output();
  Sockets connection = Sockets::open();
  send_descriptor(channel_.own, connection.other.number());
  close(connection.other.release());
  request.set("name", name);
  connection.own.send_all(wire::encode(std::move(request)) + '\n');
  return std::move(connection.own);
}

Value ScriptProcess::ask(std::string_view name, Map request) {
  if (!is_waiting_ || wait_for_input({keeper_->descriptor()}, {})) refuse_ended();
  const Descriptor connection = send(name, std::move(request));
  std::string line;
  std::array<char, 1 << 16> block;
  while (!line.ends_with('\n')) {
    wait_for_input({connection.number(), keeper_->descriptor()}, std::chrono::seconds(10));
    const ssize_t count = recv(connection.number(), block.data(), block.size(), MSG_DONTWAIT);
    if (count > 0) {
      line.append(block.data(), static_cast<std::size_t>(count));
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR) || wait_for_input({keeper_->descriptor()}, {})) {
      refuse_ended();
    }
  }
  has_answered_ = true;
  const Value answer = wire::decode(line);
  if (const Value* value = answer.map().find("value")) return *value;
  throw ConfigError(diagnostic_of(wire::field(answer, "error")));
}

void ScriptProcess::refuse_ended() {
  const bool may_wait = is_own_child() && is_waiting_;
  is_waiting_ = false;
  while (may_wait && !keeper_->status()) wait_for_input({keeper_->descriptor()}, std::chrono::seconds(10));
  if (has_answered_ || !may_wait)
    throw Error(fmt::format("the first process of '{}' is no longer there to ask", name_));
  const ExitStatus status = keeper_->status().value_or(ExitStatus());
  if (status.is_success()) {
    fail({}, fmt::format("'{}' has ended without calling a function that has @hydra.main", name_),
         {"any other program can be the job too, as in: ladon -cp conf -cn config -- python train.py"});
  }
  if (status.code == 2) fail({}, fmt::format("'{}' could not start", name_));
  throw Error(fmt::format("'{}' {} before it called its @hydra.main function", name_, status.describe()));
}

CommandEnd ScriptProcess::run_job(Map start, const std::function<void()>& meanwhile) {
  is_waiting_ = false;
  return watch_job_command(*keeper_, descendants_, [&] { send("run", std::move(start)); }, meanwhile);
}

void ScriptProcess::run_to_end() {
  if (!std::exchange(is_waiting_, false) || keeper_->status()) return;
  const CommandEnd end = watch_job_command(*keeper_, descendants_, [&] { send("return", {}); }, [] {});
  if (end.stop_signal != 0) throw Interrupted(end.stop_signal);
  if (!end.status.is_success())
    throw Error(fmt::format("'{}' {} after its @hydra.main function", name_, end.status.describe()));
}

Diagnostic diagnostic_of(const Value& error) {
  const List& lines = wire::field(error, "lines").list();
  Diagnostic fault{.message = lines.at(0).string(), .key = wire::field(error, "key").string()};
  for (const Value& line : std::span(lines).subspan(1)) fault.notes.push_back(line.string());
  return fault;
}

}  // namespace ladon
