#include <netdb.h>

#include <array>
#include <future>

#include <gtest/gtest.h>

#include "plugins/torch/c10d_group.h"
#include "tests/plugins/loopback.h"
#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

using Groups = std::vector<std::shared_ptr<Group>>;

// Runs `work(rank)` in a thread per rank.
template <class Work>
auto on_ranks(int size, const Work& work) {
  std::vector<std::future<decltype(work(0))>> running(static_cast<std::size_t>(size));
  for (int rank = 0; auto& future : running) future = std::async(std::launch::async, work, rank++);
  std::vector<decltype(work(0))> results;
  results.reserve(running.size());
  for (auto& future : running) results.push_back(future.get());
  return results;
}

Groups join(int size) {
  const Listener listener = listen_on_loopback();
  return on_ranks(size, [&](int rank) -> std::shared_ptr<Group> {
    const int socket = rank == 0 ? listener.socket : -1;
    return join_group({rank, size, "127.0.0.1", listener.port, socket, std::chrono::minutes(1)});
  });
}

std::vector<std::string> addresses_that_this_process_listens_on() {
  std::vector<std::string> addresses;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    int listening = 0;
    socklen_t size = sizeof listening;
    if (::getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) != 0 || listening == 0) continue;
    sockaddr_storage address{};
    size = sizeof address;
    ::getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size);
    std::array<char, NI_MAXHOST> host{};
    ::getnameinfo(reinterpret_cast<sockaddr*>(&address), size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
    addresses.emplace_back(host.data());
  }
  return addresses;
}

TEST(Gloo, CarriesBytesOfAnyLength) {
  const Groups groups = join(3);
  const std::vector<std::string> texts{std::string("a\0b", 3), "", std::string(100'000, 'x')};
  const auto received = on_ranks(3, [&](int rank) {
    Group& group = *groups[static_cast<std::size_t>(rank)];
    const std::string& mine = texts[static_cast<std::size_t>(group.rank())];
    std::vector<std::string> all = group.all_gather(mine);
    all.push_back(group.broadcast(mine));
    all.push_back(group.broadcast(rank == 0 ? "" : "dropped") + group.all_gather("").at(2));
    group.barrier();
    return all;
  });
  for (const auto& all : received)
    EXPECT_EQ(all, (std::vector<std::string>{texts[0], texts[1], texts[2], texts[0], ""}));
}

TEST(Gloo, GathersTextsAroundTheLengthThatTakesOneCollective) {
  const Groups groups = join(2);
  for (const std::size_t length : {511U, 512U, 513U}) {
    const std::vector<std::string> texts{"short", std::string(length - 1, 'x') + 'y'};
    const auto received = on_ranks(2, [&](int rank) {
      return groups[static_cast<std::size_t>(rank)]->all_gather(texts[static_cast<std::size_t>(rank)]);
    });
    for (const auto& all : received) EXPECT_EQ(all, texts);
  }
}

TEST(Gloo, ListensOnLoopbackOnly) {
  const Groups groups = join(2);
  const std::vector<std::string> addresses = addresses_that_this_process_listens_on();
  EXPECT_GE(addresses.size(), 3U) << "the store, and one per rank";
  for (const std::string& address : addresses) EXPECT_EQ(address, "127.0.0.1");
}

TEST(Gloo, ThrowsWhenAPeerHasLeft) {
  Groups groups = join(2);
  groups[1].reset();
  EXPECT_THROW(groups[0]->all_gather("x"), std::exception);
}

}  // namespace
}  // namespace ladon::test
