#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include <ATen/core/Tensor.h>

namespace ladon {

using Tensors = std::map<std::string, at::Tensor, std::less<>>;

/// Reads a safetensors file into CPU memory. A file whose header does not account for each of its bytes is an Error.
Tensors read_safetensors(const std::filesystem::path& file);
/// Equal tensors give equal bytes, whatever their device and strides. The write is not atomic; see Checkpoint::write.
void write_safetensors(const std::filesystem::path& file, const Tensors& tensors);

/// The same format in memory, for sending tensors through a Group.
std::string pack_tensors(const Tensors& tensors);
Tensors unpack_tensors(std::string bytes);

/// The tensor of that name, or an Error if it is absent or has another shape.
const at::Tensor& require_tensor(const Tensors& tensors, std::string_view name, at::IntArrayRef shape);

}  // namespace ladon
