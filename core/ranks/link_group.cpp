#include "core/ranks/link_group.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/error.h>

#include "core/ranks/network.h"
#include "core/text/text.h"

namespace ladon {
namespace {

class LinkGroup final : public Group {
 public:
  explicit LinkGroup(Rendezvous rendezvous) : rendezvous_(std::move(rendezvous)) {
    begin("joining the group");
    rank() == 0 ? accept_others() : join_leader();
  }

  int rank() const override { return rendezvous_.rank; }
  int size() const override { return rendezvous_.size; }
  void barrier() override { all_gather(""); }
  std::string broadcast(std::string bytes) override { return all_gather(std::move(bytes)).front(); }

  std::vector<std::string> all_gather(std::string bytes) override {
    begin("all_gather");
    network::Message all = {std::move(bytes)};
    if (rank() != 0) {
      links_.front().send(all);
      return await(links_.front());
    }
    for (network::Link& link : links_) all.push_back(await(link).front());
    for (const network::Link& link : links_) link.send(all);
    return all;
  }

 private:
  void begin(std::string_view operation) {
    rendezvous_.announce(operation, Rendezvous::Call::collective);
    deadline_ = std::chrono::steady_clock::now() + rendezvous_.timeout;
  }

  void wait(const std::vector<int>& descriptors) const {
    if (std::chrono::steady_clock::now() > deadline_) throw Error("timed out while waiting for the other ranks");
    wait_for_input(descriptors, std::chrono::milliseconds(200));
  }

  network::Message await(network::Link& link) const {
    while (true) {
      if (std::optional<network::Message> message = link.receive()) return std::move(*message);
      if (!link.is_open()) throw Error("the connection to another rank has closed");
      wait({link.descriptor()});
    }
  }

  /// The address is numeric, and rank 0's socket has been listening since before any rank started.
  void join_leader() {
    links_ = network::Link::dial(rendezvous_.host, rendezvous_.port);
    if (links_.empty()) throw Error(fmt::format("cannot reach rank 0 at {}", rendezvous_.host));
    links_.front().send({std::to_string(rank())});
  }

  void accept_others() {
    const network::Listener listener(Descriptor(rendezvous_.listener, "a socket"));
    links_.resize(static_cast<std::size_t>(size() - 1));
    std::vector<network::Link> unnamed;
    for (int missing = size() - 1; missing > 0;) {
      std::vector<int> descriptors = {listener.descriptor()};
      for (const network::Link& link : unnamed) descriptors.push_back(link.descriptor());
      wait(descriptors);
      if (std::optional<network::Link> link = listener.accept()) unnamed.push_back(std::move(*link));
      for (network::Link& link : unnamed) {
        const std::optional<network::Message> name = link.receive();
        const std::size_t number = name ? text::parse<std::size_t>(name->front()).value_or(0) : 0;
        if (number == 0 || number > links_.size() || links_[number - 1].is_open()) continue;
        links_[number - 1] = std::exchange(link, {});
        --missing;
      }
      std::erase_if(unnamed, [](const network::Link& link) { return !link.is_open(); });
    }
  }

  Rendezvous rendezvous_;
  std::vector<network::Link> links_;  // In rank 0, to the ranks from 1 on. In the others, to rank 0.
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace

std::shared_ptr<Group> make_link_group(const Rendezvous& rendezvous) { return std::make_shared<LinkGroup>(rendezvous); }

}  // namespace ladon
