#include "plugins/torch/c10d_group.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include <ATen/ops/zeros.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <fmt/format.h>
#include <torch/csrc/distributed/c10d/HashStore.hpp>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include <ladon/job.h>
#include <ladon/log.h>
#include <ladon/torch/device.h>

namespace ladon {
namespace {

using Call = Rendezvous::Call;
using BackendKind = c10d::ProcessGroup::BackendType;
using StorePtr = c10::intrusive_ptr<c10d::Store>;
using TensorList = std::vector<at::Tensor>;
using WorkPtr = c10::intrusive_ptr<c10d::Work>;

/// Announces each call, including those that c10d::Reducer makes.
class AnnouncingGroup final : public c10d::ProcessGroup {
 public:
  AnnouncingGroup(const StorePtr& store, const Rendezvous& rendezvous)
      : ProcessGroup(store, rendezvous.rank, rendezvous.size), announce_(rendezvous.announce) {}

  WorkPtr allgather(std::vector<TensorList>& outputs, TensorList& inputs,
                    const c10d::AllgatherOptions& options) override {
    announce_("all_gather", Call::collective);
    return ProcessGroup::allgather(outputs, inputs, options);
  }
  WorkPtr allreduce(TensorList& tensors, const c10d::AllreduceOptions& options) override {
    announce_("all_reduce", Call::collective);
    return ProcessGroup::allreduce(tensors, options);
  }
  WorkPtr barrier(const c10d::BarrierOptions& options) override {
    announce_("barrier", Call::collective);
    return ProcessGroup::barrier(options);
  }
  WorkPtr broadcast(TensorList& tensors, const c10d::BroadcastOptions& options) override {
    announce_("broadcast", Call::collective);
    return ProcessGroup::broadcast(tensors, options);
  }

 private:
  std::function<void(std::string_view, Call)> announce_;
};

StorePtr open_store(const Rendezvous& rendezvous) {
  if (rendezvous.size == 1) return c10::make_intrusive<c10d::HashStore>();
  c10d::TCPStoreOptions options;
  options.port = static_cast<std::uint16_t>(rendezvous.port);
  options.numWorkers = rendezvous.size;
  options.timeout = rendezvous.timeout;
  // A store that opens its own socket listens on every interface, so it only ever gets ours.
  options.isServer = rendezvous.listener >= 0;
  if (options.isServer) options.masterListenFd = rendezvous.listener;
  return c10::make_intrusive<c10d::TCPStore>(rendezvous.host, options);
}

/// Threads that start while this lives do not preempt others when they wake. Gloo's would, and then spin on a lock that
/// the preempted thread holds. Where the ranks fill the cores, that doubles the time of a small step.
class YieldingThreads {
 public:
  YieldingThreads() : was_usual_(sched_getscheduler(0) == SCHED_OTHER) { set(SCHED_BATCH); }
  YieldingThreads(const YieldingThreads&) = delete;
  YieldingThreads& operator=(const YieldingThreads&) = delete;
  ~YieldingThreads() { set(SCHED_OTHER); }

 private:
  void set(int policy) const {
    const sched_param none{};
    if (was_usual_) sched_setscheduler(0, policy, &none);  // A refusal costs only time.
  }

  bool was_usual_;
};

/// Also makes it the current device, which is what a plain `cuda` means from then on.
c10::Device take_device(const Rendezvous& rendezvous) {
  if (!rendezvous.device) return c10::kCPU;
  auto device = rendezvous.device->as<c10::Device>();
  if (device.is_cpu()) return device;
  const c10::impl::DeviceGuardImplInterface& devices = *c10::impl::getDeviceGuardImpl(device.type());
  // SLURM may show each rank only its own GPU.
  if (!device.has_index())
    device.set_index(static_cast<c10::DeviceIndex>(rendezvous.local_rank % devices.deviceCount()));
  devices.setDevice(device);
  return device;
}

// Tensors over the caller's memory, which the collectives fill in place.
at::Tensor view(std::string& bytes) {
  return at::from_blob(bytes.data(), {static_cast<std::int64_t>(bytes.size())}, at::kByte);
}
at::Tensor view(std::int64_t& number) { return at::from_blob(&number, {1}, at::kLong); }

c10d::ReduceOp to_c10d(TorchGroup::Reduction reduction) {
  if (reduction == TorchGroup::Reduction::min) return c10d::ReduceOp::MIN;
  return reduction == TorchGroup::Reduction::max ? c10d::ReduceOp::MAX : c10d::ReduceOp::SUM;
}

class C10dGroup final : public TorchGroup {
 public:
  C10dGroup(Rendezvous rendezvous, std::optional<DeviceBackend> backend)
      : rendezvous_(std::move(rendezvous)), backend_(std::move(backend)), device_(take_device(rendezvous_)) {
    if (rendezvous_.size > 1) connect();
  }

  int rank() const override { return rendezvous_.rank; }
  int size() const override { return rendezvous_.size; }
  c10::Device device() const override { return device_; }

  /// A group of one opens no socket until this is called.
  c10::intrusive_ptr<c10d::ProcessGroup> process_group() override {
    if (!group_) connect();
    return group_;
  }

  void barrier() override {
    if (size() == 1) return;
    rendezvous_.announce("barrier", Call::collective);
    group_->getBackend(c10::kCPU)->barrier()->wait();
  }

  std::string broadcast(std::string bytes) override {
    auto length = static_cast<std::int64_t>(bytes.size());
    broadcast_from(0, view(length));
    bytes.resize(static_cast<std::size_t>(length));
    if (length > 0) broadcast_from(0, view(bytes));
    return bytes;
  }

  // The first bytes travel with the lengths, so that short texts, such as a step's metrics, take one collective.
  std::vector<std::string> all_gather(std::string bytes) override {
    constexpr std::size_t head_size = 512;
    const std::size_t length = bytes.size();
    std::string head = std::string(reinterpret_cast<const char*>(&length), sizeof length).append(bytes, 0, head_size);
    head.resize(sizeof length + head_size);
    const std::vector<std::string> heads = gather_equal_sizes(std::move(head));
    std::vector<std::size_t> lengths(heads.size());
    for (std::size_t i = 0; i < heads.size(); ++i) std::memcpy(&lengths[i], heads[i].data(), sizeof length);

    const std::size_t longest = std::ranges::max(lengths);
    bytes.resize(longest);
    const bool is_complete = longest <= head_size;
    std::vector<std::string> all = is_complete ? heads : gather_equal_sizes(std::move(bytes));
    for (std::size_t i = 0; i < all.size(); ++i) all[i].erase(0, is_complete ? sizeof length : 0).resize(lengths[i]);
    return all;
  }

  int largest(int number) override {
    std::int64_t wide = number;
    all_reduce(view(wide), Reduction::max);
    return static_cast<int>(wide);
  }

  void all_reduce(const at::Tensor& tensor, Reduction reduction) override {
    if (size() == 1) return;
    TensorList tensors{tensor};
    c10d::AllreduceOptions options;
    options.reduceOp = to_c10d(reduction);
    group_->allreduce(tensors, options)->wait();
    if (reduction == Reduction::mean) tensor.div_(size());
  }

  void broadcast_from(int root, const at::Tensor& tensor) override {
    if (size() == 1) return;
    TensorList tensors{tensor};
    c10d::BroadcastOptions options;
    options.rootRank = root;
    group_->broadcast(tensors, options)->wait();
  }

  Transfer send(const at::Tensor& tensor, int to, int tag) override {
    TensorList tensors{is_carried(tensor) ? tensor : tensor.cpu()};
    const WorkPtr work = process_group()->send(tensors, require_peer(to), tag);
    return {[this, work, to] { wait_for(work, fmt::format("send to rank {}", to)); }};
  }

  Transfer recv(const at::Tensor& tensor, int from, int tag) override {
    TensorList tensors{is_carried(tensor) ? tensor : at::empty_like(tensor, at::kCPU)};
    const WorkPtr work = process_group()->recv(tensors, require_peer(from), tag);
    return {[this, work, from, tensor, received = tensors[0]] {
      wait_for(work, fmt::format("recv from rank {}", from));
      if (!received.is_same(tensor)) tensor.copy_(received);
    }};
  }

 private:
  void connect() {
    rendezvous_.announce("joining the group", Call::collective);
    const StorePtr store = open_store(rendezvous_);
    const auto part = [&](const char* name) -> StorePtr { return c10::make_intrusive<c10d::PrefixStore>(name, store); };
    const c10::intrusive_ptr<c10d::Backend> gloo = connect_gloo(part("gloo"), rendezvous_);
    group_ = c10::make_intrusive<AnnouncingGroup>(store, rendezvous_);
    group_->setBackend(c10::kCPU, BackendKind::GLOO, gloo);
    group_->setDefaultBackend(BackendKind::GLOO);

    if (backend_) give_up_backend_if_devices_are_shared();
    if (backend_) {
      group_->setBackend(device_.type(), BackendKind::NCCL, backend_->connect(part("device"), rendezvous_));
      group_->setDefaultBackend(BackendKind::NCCL);
      // NCCL connects in its first collective, and waits there without a limit. Here all ranks are known to be present.
      TensorList first{at::zeros({1}, at::TensorOptions(device_))};
      group_->getBackend(device_.type())->allreduce(first)->wait();
    } else if (!device_.is_cpu()) {
      group_->setBackend(device_.type(), BackendKind::GLOO, gloo);
    }
    gloo->barrier()->wait();  // Keeps rank 0, and with it the store, from leaving while another rank still connects.
  }

  void give_up_backend_if_devices_are_shared() {
    std::map<std::string, std::size_t> first_users;
    const std::vector<std::string> devices = all_gather(backend_->identify(device_));
    for (std::size_t user = 0; user < devices.size(); ++user) {
      const auto [first, is_new] = first_users.emplace(devices[user], user);
      if (is_new) continue;
      const std::string fault =
          fmt::format("ranks {} and {} share a device, which {} refuses", first->second, user, backend_->name);
      if (!backend_->yields_to_gloo) {
        throw ConfigError(Diagnostic{.message = fault, .notes = {"give each rank its own, or pass backend=gloo"}});
      }
      if (rank() == 0) log::info("Gloo carries the tensors, since " + fault);
      return backend_.reset();
    }
  }

  /// Gloo sends and receives only from the CPU's memory.
  bool is_carried(const at::Tensor& tensor) const { return backend_.has_value() || tensor.is_cpu(); }

  int require_peer(int peer) const {
    if (peer >= 0 && peer < size() && peer != rank()) return peer;
    throw Error(fmt::format("rank {} of {} cannot exchange a tensor with rank {}", rank(), size(), peer));
  }

  void wait_for(const WorkPtr& work, const std::string& name) const {
    rendezvous_.announce(name, Call::point_to_point);
    work->wait();
  }

  std::vector<std::string> gather_equal_sizes(std::string mine) {
    std::vector<std::string> all(static_cast<std::size_t>(size()), mine);
    if (size() == 1) return all;
    TensorList inputs{view(mine)};
    std::vector<TensorList> outputs(1);
    for (std::string& each : all) outputs[0].push_back(view(each));
    group_->allgather(outputs, inputs)->wait();
    return all;
  }

  Rendezvous rendezvous_;
  std::optional<DeviceBackend> backend_;  // Empty if Gloo carries everything.
  c10::Device device_;
  c10::intrusive_ptr<c10d::ProcessGroup> group_;
};

}  // namespace

c10::intrusive_ptr<c10d::Backend> connect_gloo(const StorePtr& store, const Rendezvous& rendezvous) {
  const YieldingThreads yielding;
  using Gloo = c10d::ProcessGroupGloo;
  c10::intrusive_ptr<Gloo::Options> options;
  if (spans_machines(rendezvous) && std::getenv("GLOO_SOCKET_IFNAME") != nullptr) {
    options = Gloo::Options::create_default(rendezvous.timeout);
  } else {
    options = Gloo::Options::create(rendezvous.timeout);
    options->devices = {Gloo::createDeviceForHostname(rendezvous.address)};
  }
  return c10::make_intrusive<Gloo>(store, rendezvous.rank, rendezvous.size, options);
}

std::shared_ptr<TorchGroup> join_group(const Rendezvous& rendezvous, std::optional<DeviceBackend> backend) {
  return std::make_shared<C10dGroup>(rendezvous, std::move(backend));
}

std::shared_ptr<TorchGroup> torch_group(const Job& job) {
  if (auto* group = dynamic_cast<TorchGroup*>(&job.group())) return {std::shared_ptr<void>(), group};
  if (job.group().size() > 1)
    throw ConfigError("this app sends tensors between its ranks, which takes the backend gloo or nccl");
  std::optional<Config> device = job.config().find("device");
  if (device && device->value().is_null()) device.reset();
  return join_group({.host = "127.0.0.1", .timeout = std::chrono::minutes(30), .device = std::move(device)});
}

}  // namespace ladon
