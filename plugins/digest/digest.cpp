#include "plugins/digest/digest.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <ladon/error.h>

namespace ladon {

Digest::Digest(Algorithm algorithm) : state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  const EVP_MD* const method = algorithm == Algorithm::sha1 ? EVP_sha1() : EVP_sha256();
  if (!state_ || EVP_DigestInit_ex(state_.get(), method, nullptr) != 1)
    throw Error(fmt::format("OpenSSL cannot compute {}", algorithm == Algorithm::sha1 ? "SHA-1" : "SHA-256"));
}

void Digest::add(std::string_view bytes) { EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size()); }

std::string Digest::finish() {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned length = 0;
  EVP_DigestFinal_ex(state_.get(), digest.data(), &length);
  return fmt::format("{:02x}", fmt::join(digest.begin(), digest.begin() + length, ""));
}

std::string sha256(std::string_view bytes) {
  Digest digest(Digest::Algorithm::sha256);
  digest.add(bytes);
  return digest.finish();
}

std::string sha256_of_file(const std::filesystem::path& file) {
  Digest digest(Digest::Algorithm::sha256);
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
