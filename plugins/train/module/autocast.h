#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

namespace ladon::train {

/// While this lives, the thread's operations on that kind of device choose their types as under `torch.autocast`.
/// With float32, autocast is off.
class Autocast {
 public:
  Autocast(c10::Device device, c10::ScalarType dtype);
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;
  ~Autocast();

 private:
  c10::DeviceType device_;
  bool was_enabled_;
  bool was_caching_;
  c10::ScalarType earlier_dtype_;
};

}  // namespace ladon::train
