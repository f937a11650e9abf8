// TorchGroup, with a thread for each rank.

#include <array>
#include <future>

#include <ATen/ops/full.h>
#include <gtest/gtest.h>
#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>

#include <ladon/job.h>
#include <ladon/registry.h>
#include <ladon/torch/group.h>

#include "plugins/train/engines/collectives.h"
#include "tests/devices/devices.h"
#include "tests/plugins/loopback.h"

namespace ladon::test {
namespace {

using Reduction = TorchGroup::Reduction;

std::shared_ptr<TorchGroup> join(const std::string& backend, const Rendezvous& rendezvous, Map node = {}) {
  const std::filesystem::path build = ladon_program().parent_path().parent_path();
  Registry registry({build / "lib/ladon/plugins", build / "tests/own_parts"});
  node.set("_target_", "ladon.backend." + backend);
  return std::dynamic_pointer_cast<TorchGroup>(
      registry.instantiate<Group>(Config(std::move(node)), {{"rendezvous", std::make_shared<Rendezvous>(rendezvous)}}));
}

/// Returns each rank's error.
std::vector<std::string> on_two_ranks(const std::function<void(Rendezvous)>& be_rank) {
  const Listener listener = listen_on_loopback();
  const auto run = [&](int rank) {
    return error_of([&] {
      be_rank({rank, 2, "127.0.0.1", listener.port, rank == 0 ? listener.socket : -1, std::chrono::minutes(1)});
    });
  };
  std::future<std::string> second = std::async(std::launch::async, run, 1);
  return {run(0), second.get()};
}

const std::vector<std::string> no_errors(2, "no error");

void exchange_tensors(TorchGroup& group) {
  const auto own = [&] { return at::full({3}, 1.0 + group.rank(), at::TensorOptions(group.device())); };
  const auto last = [](const at::Tensor& tensor) { return tensor[2].item<float>(); };
  for (const auto& [reduction, expected] : {std::pair(Reduction::sum, 3.0F), std::pair(Reduction::mean, 1.5F),
                                            std::pair(Reduction::min, 1.0F), std::pair(Reduction::max, 2.0F)}) {
    const at::Tensor tensor = own();
    group.all_reduce(tensor, reduction);
    EXPECT_EQ(last(tensor), expected);
  }
  const at::Tensor common = own();
  group.broadcast_from(1, common);
  EXPECT_EQ(last(common), 2);

  const at::Tensor message = own();
  (group.rank() == 0 ? group.send(message, 1, 7) : group.recv(message, 0, 7)).wait();
  EXPECT_EQ(last(message), 1);
  EXPECT_EQ(group.largest(10 - group.rank()), 10);
  group.barrier();
}

/// Returns the calls that rank 1 announced.
std::vector<std::string> exchange_on_two_ranks(const std::string& backend, const std::string& device) {
  std::vector<std::string> calls;
  const auto be_rank = [&](Rendezvous rendezvous) {
    rendezvous.device = Config(device);
    if (rendezvous.rank == 1) {
      rendezvous.announce = [&](std::string_view name, Rendezvous::Call) { calls.emplace_back(name); };
    }
    const std::shared_ptr<TorchGroup> group = join(backend, rendezvous);
    EXPECT_EQ(group->device().str(), device == "cpu" ? "cpu" : "cuda:" + std::to_string(rendezvous.rank));
    exchange_tensors(*group);
  };
  EXPECT_EQ(on_two_ranks(be_rank), no_errors);
  return calls;
}

// Gloo lets each rank begin a transfer and a collective in its own order.
void cross_a_transfer_with_a_collective(TorchGroup& group) {
  const at::Tensor message = at::full({2}, 1.0);
  const at::Tensor sum = at::full({3}, 1.0);
  if (group.rank() == 0) {
    const TorchGroup::Transfer summing = train::start_sum(group, sum);
    group.send(message, 1, 0).wait();
    summing.wait();
  } else {
    group.recv(message, 0, 0).wait();
    train::start_sum(group, sum).wait();
  }
  group.barrier();
}

TEST(Tensors, GlooCarriesThemAndAnnouncesEachCall) {
  EXPECT_EQ(exchange_on_two_ranks("gloo", "cpu"),
            (std::vector<std::string>{"joining the group", "all_reduce", "all_reduce", "all_reduce", "all_reduce",
                                      "broadcast", "recv from rank 0", "all_reduce", "barrier"}));
}

TEST(TwoGpus, GlooCarriesTensorsBetweenThem) {
  if (count_gpus() < 2) GTEST_SKIP() << "needs two GPUs";
  exchange_on_two_ranks("gloo", "cuda");
}

TEST(TwoGpus, NcclCarriesTensorsBetweenThem) {
  if (count_gpus() < 2) GTEST_SKIP() << "needs two GPUs";
  exchange_on_two_ranks("nccl", "cuda");
}

TEST(Tensors, LockstepRefusesTwoOrdersOfLaunching) {
  std::array<std::shared_ptr<TorchGroup>, 2> groups;  // A rank that has failed stays connected, as in a job.
  const std::vector<std::string> errors = on_two_ranks([&](const Rendezvous& rendezvous) {
    cross_a_transfer_with_a_collective(*(groups.at(rendezvous.rank) = join("lockstep", rendezvous)));
  });
  EXPECT_EQ(errors[0], "rank 0 launches all_reduce of 3 Float, and rank 1 transfer from 0 to 1 of 2 Float");
}

TEST(Tensors, RanksThatShareADeviceTakeGlooOrAreRefused) {
  const auto take_gloo = [](const Rendezvous& rendezvous) {
    cross_a_transfer_with_a_collective(*join("lockstep", rendezvous, {{"device", "one"}, {"or_gloo", true}}));
  };
  EXPECT_EQ(on_two_ranks(take_gloo), no_errors);
  const auto insist = [](const Rendezvous& rendezvous) { join("lockstep", rendezvous, {{"device", "one"}}); };
  for (const std::string& error : on_two_ranks(insist)) {
    EXPECT_PRED2(contains, error, "ranks 0 and 1 share a device, which lockstep refuses");
  }
}

using GroupOfOne = OnDevice;

// The calls of TorchGroup return at once in a group of one, but those of its process group reach the backend.
TEST_P(GroupOfOne, AveragesGradientsThroughTheDevicesBackend) {
  const auto group = join(device().is_cuda() ? "nccl" : "lockstep",
                          {.host = "127.0.0.1", .timeout = std::chrono::minutes(1), .device = Config(GetParam())});
  const auto backend = group->process_group()->getBackend(device().type());
  EXPECT_EQ(backend->getBackendName(), device().is_cuda() ? "nccl" : "lockstep");

  const at::Tensor weight = at::full({3}, 2.0, at::TensorOptions(group->device())).requires_grad_();
  const at::Tensor totals = at::full({2}, 5.0, at::TensorOptions(group->device()));
  const std::uint64_t before = backend->getSequenceNumberForGroup();
  train::GradientAverager averager(*group, {weight}, totals, 1 << 20, train::GradientAverager::Unused::allowed);
  EXPECT_TRUE(averager.backward(weight.square().sum(), totals).equal(totals));
  EXPECT_TRUE(weight.grad().equal(weight.detach().mul(2)));
  EXPECT_GT(backend->getSequenceNumberForGroup(), before);
  backend->shutdown();
}

LADON_ON_DEVICES(GroupOfOne, "cpu", "cuda");

TEST(Tensors, OneProcessIsAGroupOfOne) {
  const Job job({.config = Config(Map{{"device", "cpu"}})});
  const std::shared_ptr<TorchGroup> group = torch_group(job);
  const at::Tensor tensor = at::full({1}, 4.0);
  group->all_reduce(tensor, Reduction::mean);
  EXPECT_EQ(tensor.item<float>(), 4);
  EXPECT_EQ(group->all_gather("x"), std::vector<std::string>{"x"});
  EXPECT_EQ(error_of([&] { group->send(tensor, 0, 0).wait(); }), "rank 0 of 1 cannot exchange a tensor with rank 0");
}

}  // namespace
}  // namespace ladon::test
