#include "plugins/torch/sha256.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <ladon/error.h>

namespace ladon {
namespace {

class Digest {
 public:
  Digest() {
    if (!state_ || EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr) != 1) throw Error("OpenSSL has no SHA-256");
  }

  void add(std::string_view bytes) { EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size()); }

  std::string finish() {
    std::array<unsigned char, 32> digest{};
    EVP_DigestFinal_ex(state_.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::string sha256(std::string_view bytes) {
  Digest digest;
  digest.add(bytes);
  return digest.finish();
}

std::string sha256_of_file(const std::filesystem::path& file) {
  Digest digest;
  std::ifstream in(file, std::ios::binary);
  std::string block(std::size_t{1} << 16, '\0');
  while (in) {
    in.read(block.data(), std::ssize(block));
    digest.add({block.data(), static_cast<std::size_t>(in.gcount())});
  }
  if (!in.eof()) throw Error(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
  return digest.finish();
}

}  // namespace ladon
