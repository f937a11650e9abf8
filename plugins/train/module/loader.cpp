#include "plugins/train/module/loader.h"

#include <omp.h>

#include <string>

#include <ATen/EmptyTensor.h>
#include <ATen/Parallel.h>
#include <ATen/ops/empty_strided.h>
#include <fmt/format.h>

#include <ladon/error.h>

// Null in a libtorch without MKL. It returns the earlier number.
extern "C" [[gnu::weak]] int MKL_Set_Num_Threads_Local(int threads);

namespace ladon::train {
namespace {

// OpenMP's threads do not survive a fork, so a worker would wait for them forever. A rank that loads for itself uses
// one thread too, since a sum's rounding depends on their number. at::set_num_threads would empty oneDNN's cache.
class OneThread {
 public:
  OneThread() {
    omp_set_num_threads(1);
    if (MKL_Set_Num_Threads_Local != nullptr) mkl_threads_ = MKL_Set_Num_Threads_Local(1);
  }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;
  ~OneThread() {
    omp_set_num_threads(threads_);
    if (MKL_Set_Num_Threads_Local != nullptr) MKL_Set_Num_Threads_Local(mkl_threads_);
  }

 private:
  int threads_ = at::get_num_threads();
  int mkl_threads_ = 0;
};

enum class Reply : std::uint8_t { loaded, end, failure };

// From a tensor's first element to its last.
std::size_t extent_of(const at::Tensor& tensor) {
  return at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.element_size());
}

// Safetensors would make each tensor contiguous, and a layout such as channels last decides which kernels run.
struct ReplyWriter {
  template <class Number>
  void number(Number value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void text(std::string_view value) {
    number(value.size());
    bytes += value;
  }

  void tensors(const Tensors& all) {
    number(all.size());
    for (const auto& [name, given] : all) {
      if (!given.defined() || given.layout() != at::kStrided || !given.is_cpu() || given.is_quantized()) {
        throw Error(fmt::format("a worker can send only dense tensors on the CPU, and '{}' is none", name));
      }
      const at::Tensor tensor = given.resolve_conj().resolve_neg();
      text(name);
      number(tensor.scalar_type());
      number(tensor.requires_grad());
      number(tensor.sizes().size());
      for (const std::int64_t size : tensor.sizes()) number(size);
      for (const std::int64_t stride : tensor.strides()) number(stride);
      bytes.append(static_cast<const char*>(tensor.const_data_ptr()), extent_of(tensor));
    }
  }

  void loaded(const Loaded& value) {
    number(value.passes.size());
    for (const NamedBatch& pass : value.passes) {
      tensors(pass.tensors);
      number(pass.size);
    }
    number(value.place);
    tensors(value.position);
  }

  void failure(const Diagnostic& fault) {
    bytes.clear();
    number(Reply::failure);
    text(fault.key.empty() ? fault.message : fmt::format("{}: {}", fault.key, fault.message));
    number(fault.notes.size());
    for (const std::string& note : fault.notes) text(note);
  }

  std::string bytes;
};

struct ReplyReader {
  template <class Number>
  Number number() {
    Number value{};
    worker.read({reinterpret_cast<char*>(&value), sizeof value});
    return value;
  }

  std::string text() {
    std::string value(number<std::size_t>(), '\0');
    worker.read(value);
    return value;
  }

  Tensors tensors() {
    Tensors all;
    for (auto left = number<std::size_t>(); left > 0; --left) {
      at::Tensor& tensor = all[text()];
      const auto type = number<at::ScalarType>();
      const auto requires_grad = number<bool>();
      std::vector<std::int64_t> sizes(number<std::size_t>());
      std::vector<std::int64_t> strides(sizes.size());
      for (std::int64_t& size : sizes) size = number<std::int64_t>();
      for (std::int64_t& stride : strides) stride = number<std::int64_t>();
      tensor = at::empty_strided(sizes, strides, type);
      worker.read({static_cast<char*>(tensor.data_ptr()), extent_of(tensor)});
      if (requires_grad) tensor.requires_grad_();
    }
    return all;
  }

  Loaded loaded() {
    Loaded value{.passes = std::vector<NamedBatch>(number<std::size_t>())};
    for (NamedBatch& pass : value.passes) pass = {.tensors = tensors(), .size = number<std::int64_t>()};
    value.place = number<std::int64_t>();
    value.position = tensors();
    return value;
  }

  Diagnostic failure() {
    Diagnostic fault{.message = text()};
    fault.notes.resize(number<std::size_t>());
    for (std::string& note : fault.notes) note = text();
    return fault;
  }

  WorkerProcess& worker;
};

}  // namespace

Loader::Loader(int workers, Load load) : load_(std::move(load)) {
  for (int i = 0; i < workers; ++i) workers_.emplace_back([&](const Descriptor& output) { work(i, workers, output); });
}

void Loader::work(std::int64_t first, std::int64_t stride, const Descriptor& output) const {
  const OneThread one_thread;
  bool goes_on = true;
  for (std::int64_t number = first; goes_on; number += stride) {
    ReplyWriter reply;
    goes_on = false;
    try {
      const std::optional<Loaded> loaded = load_(number);
      reply.number(loaded ? Reply::loaded : Reply::end);
      if (loaded) reply.loaded(*loaded);
      goes_on = loaded.has_value();
    } catch (const Error& error) {
      reply.failure(error.diagnostic());
    } catch (const std::exception& error) {
      reply.failure({.message = error.what()});
    }
    flush_output();  // A worker ends by being killed, which would drop what the data set has printed.
    output.write_all(reply.bytes);
  }
}

std::optional<Loaded> Loader::next() {
  const std::int64_t number = number_++;
  if (workers_.empty()) {
    const OneThread one_thread;
    return load_(number);
  }
  ReplyReader reader{workers_[static_cast<std::size_t>(number) % workers_.size()]};
  const auto reply = reader.number<Reply>();
  if (reply == Reply::failure) throw Error(reader.failure());
  return reply == Reply::loaded ? std::optional(reader.loaded()) : std::nullopt;
}

}  // namespace ladon::train
