#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <ladon/torch/safetensors.h>

// What the algorithms have in common. `algorithm` names the caller in messages.
namespace ladon::evolution {

/// Throws ConfigError if there are no parameters.
std::int64_t count_parameters(std::string_view algorithm, const at::Tensor& initial);

/// Float64 noise that depends on nothing but the arguments.
at::Tensor standard_normal(std::string_view algorithm, std::uint64_t seed, std::int64_t generation,
                           at::IntArrayRef shape);

/// The candidates' indices, best first, with ties in their given order. Throws Error unless there are `pop_size`
/// candidates and no fitness is NaN.
std::vector<std::int64_t> ranking(std::string_view algorithm, std::int64_t pop_size, const at::Tensor& candidates,
                                  std::span<const double> fitness);

/// Throws Error unless `state` was taken with that many members.
void require_pop_size(const Tensors& state, std::int64_t pop_size);

}  // namespace ladon::evolution
