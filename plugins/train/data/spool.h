#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/process/descriptor.h"

namespace ladon::train {

/// A new file in `folder` that has no name, and so is gone once it is closed, however the process ends.
Descriptor open_unnamed_file(const std::filesystem::path& folder);

/// Shows `use` the first `size` bytes of the file, block by block. Throws Error if there are fewer.
void read_blocks(const Descriptor& file, std::uint64_t size, const std::function<void(std::string_view)>& use);

/// The first bytes of a file, in memory that the kernel may page out and that processes share.
class Mapping {
 public:
  enum class Access : bool { read, write };

  Mapping(const Descriptor& file, std::uint64_t size, Access access);

  template <class T>
  std::span<T> array(std::uint64_t offset, std::uint64_t count) const {
    return {reinterpret_cast<T*>(bytes_.get() + offset), count};
  }

 private:
  std::shared_ptr<char> bytes_;
};

/// Appends to a file through a buffer.
class Spool {
 public:
  explicit Spool(Descriptor file) : file_(std::move(file)) {}

  void write(std::string_view bytes);
  template <class T>
  void write_value(const T& value) {
    write({reinterpret_cast<const char*>(&value), sizeof value});
  }

  std::uint64_t size() const { return size_; }
  /// The file, with all that was written.
  const Descriptor& flush();

 private:
  Descriptor file_;
  std::string buffer_;
  std::uint64_t size_ = 0;
};

}  // namespace ladon::train
