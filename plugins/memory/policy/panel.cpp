#include "plugins/memory/policy/panel.h"

#include <algorithm>

#include <ATen/ops/arange.h>

#include <ladon/error.h>

namespace ladon::memory {
namespace {

std::size_t index_of_member(const at::Tensor& parameters) {
  return static_cast<std::size_t>(parameters.item<std::int64_t>());
}

// Until it is forked or selects, it shows each token to the layers of all policies, since it may yet become any.
class PanelLayer final : public LayerPolicy {
 public:
  struct Seat {
    std::size_t member;
    const Policy* policy;
    at::Tensor parameters;
    std::unique_ptr<LayerPolicy> layer;
  };

  PanelLayer(std::vector<Seat> seats, std::size_t member) : seats_(std::move(seats)), member_(member) {}

  void read(std::span<const lm::Token> tokens) override {
    for (const Seat& seat : seats_) seat.layer->read(tokens);
  }

  void observe(const at::Tensor& attention) override {
    for (const Seat& seat : seats_) {
      if (seat.policy->reads_attention()) seat.layer->observe(attention);
    }
  }

  void observe_queries(const at::Tensor& queries) override {
    for (const Seat& seat : seats_) {
      if (seat.policy->reads_queries()) seat.layer->observe_queries(queries);
    }
  }

  at::Tensor select(const lm::LayerCache& cache) override {
    std::erase_if(seats_, [this](const Seat& seat) { return seat.member != member_; });
    return seat_of(member_).layer->select(cache);
  }

  void revise(lm::LayerCache& cache) override { seat_of(member_).layer->revise(cache); }
  std::optional<double> passing() const override { return seat_of(member_).layer->passing(); }

  std::unique_ptr<LayerPolicy> fork(const at::Tensor& parameters) const override {
    const Seat& seat = seat_of(index_of_member(parameters));
    std::vector<Seat> own;
    own.push_back({seat.member, seat.policy, seat.parameters, seat.layer->fork(seat.parameters)});
    return own.front().layer ? std::make_unique<PanelLayer>(std::move(own), seat.member) : nullptr;
  }

 private:
  const Seat& seat_of(std::size_t member) const {
    const auto seat = std::ranges::find(seats_, member, &Seat::member);
    if (seat == seats_.end()) throw Error("a sequence of one baseline cannot be forked for another");
    return *seat;
  }

  std::vector<Seat> seats_;
  std::size_t member_;
};

}  // namespace

at::Tensor Panel::members() const { return at::arange(std::ssize(policies_), at::kFloat).unsqueeze(1); }

std::unique_ptr<LayerPolicy> Panel::start(int layer, const at::Tensor& parameters) {
  std::vector<PanelLayer::Seat> seats;
  for (Policy* policy : policies_) {
    const at::Tensor own = policy->initial_parameters().to(parameters.options());
    seats.push_back({seats.size(), policy, own, policy->start(layer, own)});
  }
  return std::make_unique<PanelLayer>(std::move(seats), index_of_member(parameters));
}

bool Panel::reads_attention() const { return std::ranges::any_of(policies_, &Policy::reads_attention); }

bool Panel::reads_queries() const { return std::ranges::any_of(policies_, &Policy::reads_queries); }

}  // namespace ladon::memory
