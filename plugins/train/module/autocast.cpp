#include "plugins/train/module/autocast.h"

#include <ATen/autocast_mode.h>

namespace ladon::train {

Autocast::Autocast(c10::Device device, c10::ScalarType dtype)
    : device_(device.type()),
      was_enabled_(at::autocast::is_autocast_enabled(device_)),
      was_caching_(at::autocast::is_autocast_cache_enabled()),
      earlier_dtype_(at::autocast::get_autocast_dtype(device_)) {
  at::autocast::set_autocast_enabled(device_, dtype != c10::kFloat);
  if (dtype == c10::kFloat) return;
  at::autocast::set_autocast_dtype(device_, dtype);
  // A weight whose cast was cached under a NoGradGuard would get no gradient from its later uses.
  at::autocast::set_autocast_cache_enabled(false);
}

Autocast::~Autocast() {
  at::autocast::set_autocast_enabled(device_, was_enabled_);
  at::autocast::set_autocast_dtype(device_, earlier_dtype_);
  at::autocast::set_autocast_cache_enabled(was_caching_);
}

}  // namespace ladon::train
