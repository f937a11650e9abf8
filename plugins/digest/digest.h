#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace ladon {

/// The digest of bytes that arrive in pieces.
class Digest {
 public:
  enum class Algorithm : std::uint8_t { sha1, sha256 };

  explicit Digest(Algorithm algorithm);

  void add(std::string_view bytes);
  /// Returns the digest in hexadecimal, as `sha256sum` prints it. Nothing may be added afterwards.
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> state_;
};

std::string sha256(std::string_view bytes);
/// Throws Error if the file cannot be read.
std::string sha256_of_file(const std::filesystem::path& file);

}  // namespace ladon
