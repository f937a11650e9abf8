// The backend `lockstep` holds a program on the CPU to NCCL's two rules:
//
// 1. The first call on a communicator returns only when all of its ranks have made it.
// 2. All ranks launch their collectives and transfers in one order.
//
// Here every call waits until its peers have made theirs, so a program ends only if such an order exists. Two ranks
// that meet with different calls fail at once, and a longer cycle times out. As in NCCL, tags mean nothing.

#include <array>
#include <string>
#include <vector>

#include <ATen/ops/from_blob.h>
#include <fmt/format.h>
#include <torch/csrc/distributed/c10d/Backend.hpp>

#include <ladon/plugin.h>

#include "plugins/torch/backend_options.h"
#include "plugins/torch/c10d_group.h"

namespace {

using TensorList = std::vector<at::Tensor>;
using WorkPtr = c10::intrusive_ptr<c10d::Work>;

class Lockstep final : public c10d::Backend {
 public:
  explicit Lockstep(c10::intrusive_ptr<c10d::Backend> gloo)
      : Backend(gloo->getRank(), gloo->getSize()), gloo_(std::move(gloo)) {}

  const std::string getBackendName() const override { return "lockstep"; }
  std::uint64_t getSequenceNumberForGroup() override { return gloo_->getSequenceNumberForGroup(); }

  WorkPtr allgather(std::vector<TensorList>& outputs, TensorList& inputs,
                    const c10d::AllgatherOptions& options) override {
    meet_all(describe("all_gather", inputs));
    return gloo_->allgather(outputs, inputs, options);
  }
  WorkPtr allreduce(TensorList& tensors, const c10d::AllreduceOptions& options) override {
    meet_all(describe("all_reduce", tensors));
    return gloo_->allreduce(tensors, options);
  }
  WorkPtr barrier(const c10d::BarrierOptions& options) override {
    meet_all("barrier");
    return gloo_->barrier(options);
  }
  WorkPtr broadcast(TensorList& tensors, const c10d::BroadcastOptions& options) override {
    meet_all(describe(fmt::format("broadcast from {}", options.rootRank), tensors));
    return gloo_->broadcast(tensors, options);
  }
  WorkPtr send(TensorList& tensors, int to, int) override {
    meet(to, describe(fmt::format("transfer from {} to {}", rank_, to), tensors));
    return gloo_->send(tensors, to, values_tag);
  }
  WorkPtr recv(TensorList& tensors, int from, int) override {
    meet(from, describe(fmt::format("transfer from {} to {}", from, rank_), tensors));
    return gloo_->recv(tensors, from, values_tag);
  }

 private:
  static constexpr int calls_tag = 0;
  static constexpr int values_tag = 1;

  static std::string describe(const std::string& call, const TensorList& tensors) {
    return fmt::format("{} of {} {}", call, tensors[0].numel(), c10::toString(tensors[0].scalar_type()));
  }

  void meet_all(const std::string& call) {
    for (int peer = 0; peer < size_; ++peer) {
      if (peer != rank_) meet(peer, call);
    }
  }

  void meet(int peer, const std::string& call) {
    std::array<char, 80> own{};
    std::array<char, 80> theirs{};
    call.copy(own.data(), own.size() - 1);
    TensorList sent{at::from_blob(own.data(), {std::ssize(own)}, at::kByte)};
    TensorList received{at::from_blob(theirs.data(), {std::ssize(theirs)}, at::kByte)};
    const WorkPtr receiving = gloo_->recv(received, peer, calls_tag);
    gloo_->send(sent, peer, calls_tag)->wait();
    receiving->wait();
    if (own == theirs) return;
    throw ladon::Error(fmt::format("rank {} launches {}, and rank {} {}", rank_, call, peer, theirs.data()));
  }

  c10::intrusive_ptr<c10d::Backend> gloo_;
};

struct Options : ladon::BackendOptions {
  std::string device;
  bool or_gloo = false;
};

void describe(ladon::Fields& field, Options& options) {
  describe(field, static_cast<ladon::BackendOptions&>(options));
  field("device", options.device).help("Ranks with the same name share a device; empty: each has its own");
  field("or_gloo", options.or_gloo);
}

std::shared_ptr<ladon::Group> join(const Options& options) {
  const std::string device = options.device.empty() ? std::to_string(options.rendezvous->rank) : options.device;
  const auto connect = [](const c10::intrusive_ptr<c10d::Store>& store, const ladon::Rendezvous& rendezvous) {
    return c10::make_intrusive<Lockstep>(ladon::connect_gloo(store, rendezvous));
  };
  return ladon::join_group(
      *options.rendezvous,
      ladon::DeviceBackend{"lockstep", [own = device](c10::Device) { return own; }, connect, options.or_gloo});
}

}  // namespace

LADON_PLUGIN(registry) { registry.add("ladon.backend.lockstep", join); }
