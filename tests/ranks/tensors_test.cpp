// TorchGroup, with a thread for each rank.

#include <future>

#include <ATen/Context.h>
#include <ATen/ops/full.h>
#include <gtest/gtest.h>

#include <ladon/job.h>
#include <ladon/registry.h>
#include <ladon/torch/group.h>

#include "tests/plugins/loopback.h"
#include "tests/support/support.h"

namespace ladon::test {
namespace {

using Reduction = TorchGroup::Reduction;

std::shared_ptr<TorchGroup> join(const std::string& backend, const Rendezvous& rendezvous) {
  Registry registry({ladon_program().parent_path() / "../lib/ladon/plugins"});
  return std::dynamic_pointer_cast<TorchGroup>(
      registry.instantiate<Group>(Config(Map{{"_target_", "ladon.backend." + backend}}),
                                  {{"rendezvous", std::make_shared<Rendezvous>(rendezvous)}}));
}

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
  const Listener listener = listen_on_loopback();
  std::vector<std::string> calls;
  const auto be_rank = [&](int rank) {
    Rendezvous rendezvous{
        rank, 2, "127.0.0.1", listener.port, rank == 0 ? listener.socket : -1, std::chrono::minutes(1)};
    rendezvous.device = Config(device);
    if (rank == 1) rendezvous.announce = [&](std::string_view name, Rendezvous::Call) { calls.emplace_back(name); };
    const std::shared_ptr<TorchGroup> group = join(backend, rendezvous);
    EXPECT_EQ(group->device().str(), device == "cpu" ? "cpu" : "cuda:" + std::to_string(rank));
    exchange_tensors(*group);
  };
  std::future<void> second = std::async(std::launch::async, be_rank, 1);
  be_rank(0);
  second.get();
  return calls;
}

std::size_t gpus() { return at::hasCUDA() ? at::getNumGPUs() : 0; }

TEST(Tensors, GlooCarriesThemAndAnnouncesEachCall) {
  EXPECT_EQ(exchange_on_two_ranks("gloo", "cpu"),
            (std::vector<std::string>{"joining the group", "all_reduce", "all_reduce", "all_reduce", "all_reduce",
                                      "broadcast", "recv from rank 0", "all_reduce", "barrier"}));
}

TEST(Tensors, GlooCarriesThemBetweenGpus) {
  if (gpus() < 2) GTEST_SKIP() << "it takes the cuda preset and two GPUs";
  exchange_on_two_ranks("gloo", "cuda");
}

TEST(Tensors, NcclCarriesThemBetweenGpus) {
  if (gpus() < 2) GTEST_SKIP() << "it takes the cuda preset and two GPUs";
  exchange_on_two_ranks("nccl", "cuda");
}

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
