#include "plugins/train/engines/link.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include <ladon/error.h>

namespace ladon::train {
namespace {

constexpr int tag = 0;
// A header holds the type, the number of dimensions and their sizes.
constexpr std::int64_t most_dimensions = 14;
constexpr std::int64_t header_size = 2 + most_dimensions;

}  // namespace

void Link::send(const at::Tensor& tensor) const {
  if (tensor.dim() > most_dimensions) {
    throw Error(fmt::format("a stage's output has {} dimensions; the most is {}", tensor.dim(), most_dimensions));
  }
  std::vector<std::int64_t> header{static_cast<std::int64_t>(tensor.scalar_type()), tensor.dim()};
  header.insert(header.end(), tensor.sizes().begin(), tensor.sizes().end());
  header.resize(header_size);
  send_values(at::tensor(header));
  send_values(tensor);
}

at::Tensor Link::receive(c10::Device device) const {
  const at::Tensor received = receive_like(at::empty({header_size}, at::kLong));
  const auto* header = received.const_data_ptr<std::int64_t>();
  const at::IntArrayRef shape(header + 2, static_cast<std::size_t>(header[1]));
  at::Tensor tensor = at::empty(shape, at::TensorOptions(device).dtype(static_cast<c10::ScalarType>(header[0])));
  group_.recv(tensor, peer_, tag).wait();
  return tensor;
}

void Link::send_values(const at::Tensor& tensor) const {
  const at::Tensor dense = tensor.detach().contiguous();
  group_.send(dense, peer_, tag).wait();
}

at::Tensor Link::receive_like(const at::Tensor& like) const {
  at::Tensor tensor = like.new_empty(like.sizes());
  group_.recv(tensor, peer_, tag).wait();
  return tensor;
}

void Link::send_all(const Tensors& tensors) const {
  std::string bytes = pack_tensors(tensors);
  send(at::from_blob(bytes.data(), {std::ssize(bytes)}, at::kByte));
}

Tensors Link::receive_all() const {
  const at::Tensor bytes = receive(c10::kCPU);
  return unpack_tensors({static_cast<const char*>(bytes.const_data_ptr()), bytes.nbytes()});
}

}  // namespace ladon::train
