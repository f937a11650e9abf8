#include "plugins/hub/download.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>
#include <vector>

#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/progress.h>

#include "plugins/digest/digest.h"

namespace ladon::hub {
namespace {

/// Checks a download against each digest that its ETag may be. Forty digits are git's id on the hub, and a plain SHA-1
/// on some mirrors.
class Checksum {
 public:
  explicit Checksum(const RemoteFile& remote) : expected_(remote.etag) {
    if (expected_.find_first_not_of("0123456789abcdef") != std::string::npos) return;
    if (expected_.size() == 64) digests_.emplace_back(Digest::Algorithm::sha256);
    if (expected_.size() != 40 || !remote.size) return;
    digests_.emplace_back(Digest::Algorithm::sha1).add(fmt::format("blob {}{}", *remote.size, '\0'));
    digests_.emplace_back(Digest::Algorithm::sha1);
  }

  void add(std::string_view bytes) {
    for (Digest& digest : digests_) digest.add(bytes);
  }

  void verify() {
    std::vector<std::string> found;
    for (Digest& digest : digests_)
      if (found.emplace_back(digest.finish()) == expected_) return;
    if (!found.empty()) throw Error(fmt::format("its checksum is {}, expected {}", found.front(), expected_));
  }

 private:
  std::string expected_;
  std::vector<Digest> digests_;
};

/// A file that is being downloaded, with the checksum of what has arrived.
class PartialFile {
 public:
  PartialFile(std::filesystem::path file, const RemoteFile& remote)
      : file_(std::move(file)), remote_(remote), checksum_(remote) {
    require(out_ != nullptr);
  }

  std::uint64_t size() const { return size_; }

  void add(std::string_view bytes) {
    require(std::fwrite(bytes.data(), 1, bytes.size(), out_.get()) == bytes.size());
    checksum_.add(bytes);
    size_ += bytes.size();
  }

  void finish() {
    if (remote_.size && size_ != *remote_.size)
      throw Error(fmt::format("{} bytes arrived, expected {}", size_, *remote_.size));
    checksum_.verify();
    require(std::fflush(out_.get()) == 0 && ::fsync(::fileno(out_.get())) == 0);
  }

 private:
  void require(bool written) const {
    if (!written) throw Error(fmt::format("cannot write {}: {}", file_.string(), std::strerror(errno)));
  }

  std::filesystem::path file_;
  const RemoteFile& remote_;
  Checksum checksum_;
  std::uint64_t size_ = 0;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> out_{std::fopen(file_.c_str(), "wbe"), std::fclose};
};

void receive_into(const std::filesystem::path& file, const http::Request& request, const RemoteFile& remote,
                  http::Retries retries) {
  std::optional<PartialFile> partial(std::in_place, file, remote);
  Progress progress(remote.name, remote.size.value_or(0), Progress::Unit::bytes);
  for (std::uint64_t furthest = 0;;) {
    try {
      http::get(request, partial->size(), [&](std::string_view bytes) {
        partial->add(bytes);
        progress.update(partial->size());
      });
      return partial->finish();
    } catch (const http::CannotResume&) {
      if (partial->size() == 0) throw;
      partial.emplace(file, remote);
    } catch (const http::TransientFailure& failure) {
      if (partial->size() > furthest) retries.reset();
      furthest = std::max(furthest, partial->size());
      progress.hide();
      if (!retries.wait_after(failure, remote.name)) throw;
    }
  }
}

// Removes the partial files of killed downloads. A recent one stays: where locks do not work, it may be another rank's.
void remove_partials(const std::filesystem::path& file) {
  for (const std::filesystem::path& other : std::filesystem::directory_iterator(file.parent_path())) {
    std::error_code gone;
    if (other.string().starts_with(file.string() + ".incomplete-") &&
        std::filesystem::last_write_time(other, gone) <
            std::filesystem::file_time_type::clock::now() - std::chrono::hours(1))
      std::filesystem::remove(other, gone);
  }
}

}  // namespace

void download(const http::Request& request, const RemoteFile& remote, const std::filesystem::path& file,
              http::Retries retries) {
  remove_partials(file);
  // The name is random, so that no other process writes into this file even where locks do not work.
  const std::filesystem::path partial = fmt::format("{}.incomplete-{:08x}", file.string(), std::random_device()());
  try {
    receive_into(partial, request, remote, retries);
  } catch (const Error& error) {
    std::error_code ignored;
    std::filesystem::remove(partial, ignored);
    const std::string why = fmt::format("cannot download {}: {}", request.url, error.diagnostic().message);
    if (dynamic_cast<const http::TransientFailure*>(&error) != nullptr) throw http::TransientFailure(why);
    throw Error(why);
  }
  std::filesystem::rename(partial, file);
}

}  // namespace ladon::hub
