#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <ladon/codec.h>

namespace ladon {

/// `cpu`, `cuda` or `cuda:1`. Naming a device that this machine or this libtorch lacks is an error.
template <>
struct Codec<c10::Device> {
  static Type type() { return {.kind = Type::Kind::string, .name = "device"}; }
  static c10::Device read(const Config& node, Builder*);
  static Value write(c10::Device device) { return device.str(); }
};

/// A type that models compute in: `float32` or `bfloat16`.
template <>
struct Codec<c10::ScalarType> {
  static Type type() { return {.kind = Type::Kind::choice, .choices = {"float32", "bfloat16"}}; }
  static c10::ScalarType read(const Config& node, Builder*) {
    return detail::read_choice(node, type().choices) == 0 ? c10::kFloat : c10::kBFloat16;
  }
  static Value write(c10::ScalarType dtype) { return dtype == c10::kFloat ? "float32" : "bfloat16"; }
};

}  // namespace ladon
