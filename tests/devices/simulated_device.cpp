// Loading this library gives libtorch the device `simulated`. It computes with the CPU's kernels in ordinary memory,
// but code that asks takes it for a GPU. As CUDA does, it refuses to mix its tensors with the CPU's. For each operation
// in which a GPU would make the host wait, it adds a line to the file that SIMULATED_DEVICE_WAITS names.

#include <cstdlib>
#include <fstream>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

namespace {

constexpr c10::DeviceType kind = c10::DeviceType::PrivateUse1;
const c10::Device simulated(kind, 0);

struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return kind; }
  c10::DeviceIndex deviceCount() const noexcept override { return 1; }
  c10::Device getDevice() const override { return simulated; }
  c10::Device exchangeDevice(c10::Device) const override { return simulated; }
  void setDevice(c10::Device) const override {}
  void uncheckedSetDevice(c10::Device) const noexcept override {}
  c10::Stream getStream(c10::Device) const override { return c10::Stream(c10::Stream::DEFAULT, simulated); }
  c10::Stream getDefaultStream(c10::Device device) const override { return getStream(device); }
  c10::Stream exchangeStream(c10::Stream stream) const override { return stream; }
  void record(void**, const c10::Stream&, c10::DeviceIndex, c10::EventFlag) const override {}
  void block(void*, const c10::Stream&) const override {}
};

struct Hooks final : at::PrivateUse1HooksInterface {
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
  const at::Generator& getDefaultGenerator(c10::DeviceIndex) const override {
    return at::detail::getDefaultCPUGenerator();
  }
};

void note_wait(const std::string& operation) {
  if (const char* file = std::getenv("SIMULATED_DEVICE_WAITS")) std::ofstream(file, std::ios::app) << operation << '\n';
}

// The same memory, as a tensor of that device.
at::Tensor alias_on(c10::Device device, const at::Tensor& tensor) {
  const c10::InferenceMode as_the_original(tensor.is_inference());
  auto* owner = new c10::Storage(tensor.storage());
  const auto release = [](void* each) { delete static_cast<c10::Storage*>(each); };
  c10::Storage storage(c10::Storage::use_byte_size_t(), owner->nbytes(),
                       c10::DataPtr(owner->mutable_data(), owner, release, device), c10::GetCPUAllocator(),
                       /*resizable=*/device.is_cpu());
  const c10::DispatchKeySet keys(device.is_cpu() ? c10::DispatchKey::CPU : c10::DispatchKey::PrivateUse1);
  at::Tensor alias = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys, tensor.dtype());
  alias.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides(), tensor.storage_offset());
  return alias;
}

template <class Change>
void change_tensors(c10::IValue& value, const Change& change) {
  if (value.isTensor()) {
    if (value.toTensor().defined()) value = change(value.toTensor());
  } else if (value.isList()) {
    const c10::impl::GenericList list = value.toList().copy();
    for (std::size_t i = 0; i < list.size(); ++i) {
      c10::IValue element = list.get(i);
      change_tensors(element, change);
      list.set(i, std::move(element));
    }
    value = list;
  }
}

void compute_on_cpu(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  static const std::set<std::string> reading{"aten::_local_scalar_dense", "aten::bincount", "aten::equal",
                                             "aten::masked_select", "aten::nonzero"};
  const c10::FunctionSchema& schema = op.schema();
  if (reading.contains(schema.name())) note_wait(schema.name());

  std::vector<std::pair<at::Tensor, at::Tensor>> aliases;
  for (c10::IValue& argument : std::span(*stack).last(schema.arguments().size())) {
    if (argument.isDevice()) argument = c10::Device(c10::kCPU);
    const bool are_indices = argument.isOptionalTensorList();
    const bool is_alone = argument.isTensor();
    change_tensors(argument, [&](const at::Tensor& tensor) {
      if (!tensor.is_cpu()) return aliases.emplace_back(tensor, alias_on(c10::kCPU, tensor)).second;
      TORCH_CHECK(are_indices || (is_alone && tensor.dim() == 0), schema.name(), " got tensors of two devices");
      return tensor;
    });
  }
  op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);

  for (const auto& [tensor, alias] : aliases) {
    const bool has_moved = alias.storage().data() != tensor.storage().data();
    if (!has_moved && alias.sizes() == tensor.sizes() && alias.strides() == tensor.strides()) continue;
    c10::TensorImpl& resized = *tensor.unsafeGetTensorImpl();
    resized.set_storage_keep_dtype(alias_on(simulated, alias).storage());
    resized.set_sizes_and_strides(alias.sizes(), alias.strides(), alias.storage_offset());
  }
  for (c10::IValue& result : std::span(*stack).last(schema.returns().size())) {
    change_tensors(result, [&](const at::Tensor& computed) {
      for (const auto& [tensor, alias] : aliases) {
        if (alias.is_same(computed)) return tensor;
      }
      return alias_on(simulated, computed);
    });
  }
}

at::Tensor copy_from(const at::Tensor& source, const at::Tensor& target, bool non_blocking) {
  if (target.is_cpu() || (source.is_cpu() && !non_blocking)) note_wait(target.is_cpu() ? "download" : "upload");
  alias_on(c10::kCPU, target).copy_(alias_on(c10::kCPU, source));
  return target;
}

}  // namespace

C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<compute_on_cpu>());
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  c10::register_privateuse1_backend("simulated");
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  library.impl("_copy_from", copy_from);
  library.impl("_has_compatible_shallow_copy_type", [](const at::Tensor&, const at::Tensor&) { return true; });
}
