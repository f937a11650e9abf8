#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <fmt/format.h>

#include <ladon/torch/device.h>

namespace ladon {
namespace {

c10::Device parse_device(const Config& node) {
  const auto name = node.as<std::string>();
  try {
    return {name};
  } catch (const c10::Error&) {
    throw node.error(fmt::format("expected a device such as cpu, cuda or cuda:1, found '{}'", name));
  }
}

}  // namespace

c10::Device Codec<c10::Device>::read(const Config& node, Builder*) {
  const c10::Device device = parse_device(node);
  if (device.is_cpu()) return c10::kCPU;

  const std::string kind = c10::DeviceTypeName(device.type(), /*lower_case=*/true);
  const auto absent = [&](const std::string& why) {
    return node.error(fmt::format("the device '{}' is absent: {}", device.str(), why), {"pass device=cpu"});
  };
  if (device.is_meta()) throw absent("it holds no data");
  if (!c10::impl::hasDeviceGuardImpl(device.type())) throw absent("this libtorch was built without " + kind);
  const int count = int{c10::impl::getDeviceGuardImpl(device.type())->deviceCount()};
  if (count == 0 || device.index() >= count)
    throw absent(fmt::format("this machine has {} of the kind {}", count, kind));
  return device;
}

}  // namespace ladon
