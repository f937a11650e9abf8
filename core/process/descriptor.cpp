#include "core/process/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <iostream>
#include <system_error>

#include <fmt/format.h>

#include <ladon/error.h>

namespace ladon {

void fail_with_errno(std::string_view action, const std::filesystem::path& path) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(fmt::format("cannot {}{}: {}", action, path.empty() ? "" : " '" + path.string() + "'", reason));
}

Descriptor::Descriptor(int number, std::filesystem::path name) : number_(number), name_(std::move(name)) {
  if (number < 0) fail_with_errno("open", name_);
}

Descriptor Descriptor::open(const std::filesystem::path& file, int flags, Readers readers) {
  const int number = ::open(file.c_str(), flags | O_CLOEXEC, mode_for(readers));
  if (number < 0) fail_with_errno("open", file);
  if (struct stat status{}; readers == Readers::owner && fstat(number, &status) == 0 && S_ISREG(status.st_mode))
    fchmod(number, mode_for(readers));  // Not every file system has permissions.
  return {number, file};
}

std::string Descriptor::read_all() const {
  std::string content;
  std::array<char, 1 << 16> block;
  while (const ssize_t count = read(number_, block.data(), block.size())) {
    if (count < 0 && errno != EINTR) fail_with_errno("read", name_);
    if (count > 0) content.append(block.data(), static_cast<std::size_t>(count));
  }
  return content;
}

void Descriptor::write_all(std::string_view content) const {
  while (!content.empty()) {
    const ssize_t count = write(number_, content.data(), content.size());
    if (count < 0 && errno != EINTR) fail_with_errno("write", name_);
    if (count > 0) content.remove_prefix(static_cast<std::size_t>(count));
  }
}

void Descriptor::send_all(std::string_view content) const {
  while (!content.empty()) {
    const ssize_t count = send(number_, content.data(), content.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) content.remove_prefix(static_cast<std::size_t>(count));
  }
}

void Descriptor::sync() const {
  // Some file systems cannot sync a folder.
  if (fsync(number_) != 0 && errno != EINVAL) fail_with_errno("write", name_);
}

Pipe Pipe::open() {
  std::array ends{-1, -1};
  std::ignore = pipe2(ends.data(), O_CLOEXEC);
  return {Descriptor(ends[0], "a pipe"), Descriptor(ends[1], "a pipe")};
}

bool wait_for_input(const std::vector<int>& descriptors, std::chrono::milliseconds longest) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) watched.push_back({.fd = descriptor, .events = POLLIN});
  return poll(watched.data(), watched.size(), static_cast<int>(longest.count())) > 0;
}

void flush_output() {
  std::cout.flush();
  std::fflush(nullptr);
}

}  // namespace ladon
