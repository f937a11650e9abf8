#include "plugins/lm/download.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <ladon/error.h>
#include <ladon/progress.h>

namespace ladon::lm {
namespace {

class Checksum {
 public:
  explicit Checksum(const Announced& announced) : expected_(announced.etag) {
    const bool hexadecimal = expected_.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (hexadecimal && expected_.size() == 64) {
      start(EVP_sha256());
    } else if (hexadecimal && expected_.size() == 40 && announced.size) {
      start(EVP_sha1());
      add(fmt::format("blob {}{}", *announced.size, '\0'));
    }
  }

  void add(std::string_view bytes) {
    if (state_) EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size());
  }

  void verify() {
    if (!state_) return;
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned length = 0;
    EVP_DigestFinal_ex(state_.get(), digest.data(), &length);
    const std::string found = fmt::format("{:02x}", fmt::join(digest.begin(), digest.begin() + length, ""));
    if (found != expected_) throw Error(fmt::format("its checksum is {}, expected {}", found, expected_));
  }

 private:
  void start(const EVP_MD* algorithm) {
    state_.reset(EVP_MD_CTX_new());
    if (!state_ || EVP_DigestInit_ex(state_.get(), algorithm, nullptr) != 1) throw Error("OpenSSL cannot hash it");
  }

  std::string expected_;
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state_{nullptr, EVP_MD_CTX_free};
};

void receive_into(const std::filesystem::path& file, const http::Request& request, const Announced& announced) {
  const auto require = [&](bool written) {
    if (!written) throw Error(fmt::format("cannot write {}: {}", file.string(), std::strerror(errno)));
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> out(std::fopen(file.c_str(), "wbe"), std::fclose);
  require(out != nullptr);

  Checksum checksum(announced);
  Progress progress(announced.name, announced.size.value_or(0), Progress::Unit::bytes);
  std::uint64_t received = 0;
  http::get(request, [&](std::string_view bytes) {
    require(std::fwrite(bytes.data(), 1, bytes.size(), out.get()) == bytes.size());
    checksum.add(bytes);
    progress.update(received += bytes.size());
  });
  if (announced.size && received != *announced.size) {
    throw Error(fmt::format("{} bytes arrived, expected {}", received, *announced.size));
  }
  checksum.verify();
  require(std::fflush(out.get()) == 0 && ::fsync(::fileno(out.get())) == 0);
}

// Those of downloads that were killed.
void remove_partials(const std::filesystem::path& file) {
  for (const std::filesystem::path& other : std::filesystem::directory_iterator(file.parent_path())) {
    if (other.string().starts_with(file.string() + ".incomplete-")) std::filesystem::remove(other);
  }
}

}  // namespace

void download(const http::Request& request, const Announced& announced, const std::filesystem::path& file) {
  // The name is this process's own: where locks do not work, no other can then write into the file that is renamed.
  remove_partials(file);
  const std::filesystem::path partial = fmt::format("{}.incomplete-{:08x}", file.string(), std::random_device()());
  try {
    receive_into(partial, request, announced);
  } catch (const Error& error) {
    std::error_code ignored;
    std::filesystem::remove(partial, ignored);
    throw Error(fmt::format("cannot download {}: {}", request.url, error.diagnostic().message));
  }
  std::filesystem::rename(partial, file);
}

}  // namespace ladon::lm
