#include "plugins/torch/gloo_group.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include <ATen/ops/from_blob.h>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

namespace ladon {
namespace {

bool is_loopback(const std::string& host) { return host.starts_with("127.") || host == "::1" || host == "localhost"; }

c10::intrusive_ptr<c10d::Backend> connect(const Rendezvous& rendezvous) {
  c10d::TCPStoreOptions store_options;
  store_options.port = static_cast<std::uint16_t>(rendezvous.port);
  store_options.numWorkers = rendezvous.size;
  store_options.timeout = rendezvous.timeout;
  // A store that opens its own socket listens on every interface, so it only ever gets ours.
  store_options.isServer = rendezvous.listener >= 0;
  if (store_options.isServer) store_options.masterListenFd = rendezvous.listener;
  const auto store = c10::make_intrusive<c10d::PrefixStore>(
      "ladon", c10::make_intrusive<c10d::TCPStore>(rendezvous.host, store_options));

  using Gloo = c10d::ProcessGroupGloo;
  c10::intrusive_ptr<Gloo::Options> options;
  if (is_loopback(rendezvous.host)) {
    options = Gloo::Options::create(rendezvous.timeout);
    options->devices = {Gloo::createDeviceForHostname(rendezvous.host)};
  } else {
    options = Gloo::Options::create_default(rendezvous.timeout);
  }
  return c10::make_intrusive<Gloo>(store, rendezvous.rank, rendezvous.size, options);
}

// Tensors over the caller's memory, which the collectives fill in place.
at::Tensor view(std::string& bytes) {
  return at::from_blob(bytes.data(), {static_cast<std::int64_t>(bytes.size())}, at::kByte);
}
at::Tensor view(std::size_t& length) {
  static_assert(sizeof length == sizeof(std::int64_t));
  return at::from_blob(&length, {1}, at::kLong);
}

class GlooGroup final : public TorchGroup {
 public:
  // The barrier keeps rank 0, and with it the store, from leaving while another rank still connects.
  explicit GlooGroup(const Rendezvous& rendezvous) : backend_(connect(rendezvous)) { backend_->barrier()->wait(); }

  int rank() const override { return backend_->getRank(); }
  int size() const override { return backend_->getSize(); }
  c10d::Backend& backend() override { return *backend_; }

  void barrier() override { backend_->barrier()->wait(); }

  std::string broadcast(std::string bytes) override {
    std::size_t length = bytes.size();
    broadcast_in_place(view(length));
    bytes.resize(length);
    if (length > 0) broadcast_in_place(view(bytes));
    return bytes;
  }

  std::vector<std::string> all_gather(std::string bytes) override {
    const std::vector<std::size_t> lengths = gather_equal_sizes(bytes.size());
    bytes.resize(std::max<std::size_t>(1, std::ranges::max(lengths)));
    std::vector<std::string> all = gather_equal_sizes(std::move(bytes));
    for (std::size_t i = 0; i < all.size(); ++i) all[i].resize(lengths[i]);
    return all;
  }

 private:
  void broadcast_in_place(const at::Tensor& tensor) {
    std::vector<at::Tensor> tensors{tensor};
    backend_->broadcast(tensors)->wait();
  }

  template <class T>
  std::vector<T> gather_equal_sizes(T mine) {
    std::vector<T> all(static_cast<std::size_t>(size()), mine);
    std::vector<at::Tensor> inputs{view(mine)};
    std::vector<std::vector<at::Tensor>> outputs(1);
    for (T& each : all) outputs[0].push_back(view(each));
    backend_->allgather(outputs, inputs)->wait();
    return all;
  }

  c10::intrusive_ptr<c10d::Backend> backend_;
};

}  // namespace

std::shared_ptr<TorchGroup> join_gloo_group(const Rendezvous& rendezvous) {
  return std::make_shared<GlooGroup>(rendezvous);
}

}  // namespace ladon
