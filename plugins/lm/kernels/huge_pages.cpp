#include "plugins/lm/kernels/huge_pages.h"

#include <sys/mman.h>

#include "plugins/torch/simd.h"

namespace ladon::lm {

at::Tensor HugePages::copy(const at::Tensor& tensor) {
  constexpr std::int64_t page = std::int64_t{2} << 20;
  constexpr std::int64_t least_reserved = 32 * page;  // What is never touched takes no memory.
  const auto bytes = static_cast<std::int64_t>(tensor.nbytes());
  if (!unused_.defined() || unused_.numel() < bytes) {
    const std::int64_t size = std::max(simd::round_up(bytes, page), least_reserved);
    const at::Tensor reserved = tensor.new_empty({size + page}, at::kByte);
    const auto address = reinterpret_cast<std::intptr_t>(reserved.const_data_ptr());
    unused_ = reserved.narrow(0, simd::round_up(address, page) - address, size);
#ifdef MADV_HUGEPAGE
    // If the system refuses, small pages do as well, only slower.
    madvise(unused_.mutable_data_ptr(), static_cast<std::size_t>(size), MADV_HUGEPAGE);
#endif
  }
  const at::Tensor place = unused_.narrow(0, 0, bytes);
  unused_ = unused_.slice(0, simd::round_up(bytes, simd::cache_line));
  return place.view(tensor.scalar_type()).view(tensor.sizes()).copy_(tensor);
}

}  // namespace ladon::lm
