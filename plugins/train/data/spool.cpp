#include "plugins/train/data/spool.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include <ladon/error.h>

namespace ladon::train {
namespace {

constexpr std::size_t spool_block = 1 << 18;

}  // namespace

Descriptor open_unnamed_file(const std::filesystem::path& folder) {
  std::string name = folder / ".spool-XXXXXX";
  const int number = mkostemp(name.data(), O_CLOEXEC);
  if (number < 0) fail_with_errno("write into", folder);
  unlink(name.c_str());
  return {number, name};
}

void read_blocks(const Descriptor& file, std::uint64_t size, const std::function<void(std::string_view)>& use) {
  std::string block(spool_block, '\0');
  for (std::uint64_t done = 0; done < size;) {
    const std::size_t wanted = std::min<std::uint64_t>(block.size(), size - done);
    const ssize_t count = pread(file.number(), block.data(), wanted, static_cast<off_t>(done));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_with_errno("read the preprocessed data");
    if (count == 0) throw Error("the preprocessed data is cut short");
    use({block.data(), static_cast<std::size_t>(count)});
    done += static_cast<std::uint64_t>(count);
  }
}

Mapping::Mapping(const Descriptor& file, std::uint64_t size, Access access) {
  if (size == 0) return;
  const int protection = access == Access::write ? PROT_READ | PROT_WRITE : PROT_READ;
  void* start = mmap(nullptr, size, protection, MAP_SHARED, file.number(), 0);
  if (start == MAP_FAILED) fail_with_errno("map the preprocessed data");
  bytes_.reset(static_cast<char*>(start), [size](char* bytes) { munmap(bytes, size); });
  // Examples are read at random, so from a file that is larger than memory, reading ahead would be wasted.
  if (access == Access::read) madvise(start, size, MADV_RANDOM);
}

void Spool::write(std::string_view bytes) {
  buffer_ += bytes;
  size_ += bytes.size();
  if (buffer_.size() >= spool_block) flush();
}

const Descriptor& Spool::flush() {
  file_.write_all(buffer_);
  buffer_.clear();
  return file_;
}

}  // namespace ladon::train
