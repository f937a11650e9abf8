#include "plugins/train/module/stream_reader.h"

#include <map>
#include <sstream>
#include <tuple>
#include <utility>
#include <vector>

#include <ATen/ops/from_blob.h>
#include <ATen/ops/scalar_tensor.h>
#include <fmt/format.h>
#include <torch/serialize/archive.h>

#include <ladon/log.h>
#include <ladon/train/detail/stream_adapter.h>

#include "core/text/text.h"
#include "plugins/digest/digest.h"
#include "plugins/train/failures.h"
#include "plugins/train/seeding.h"

namespace ladon::train {
namespace {

constexpr std::int64_t examples_between_states = 1024;
constexpr std::string_view state_prefix = "state.";

const std::map<std::string, std::int64_t StreamPosition::*> position_numbers{
    {"epoch", &StreamPosition::epoch},
    {"example", &StreamPosition::example},
    {"shards", &StreamPosition::shards},
    {"digest", &StreamPosition::digest},
    {"state_example", &StreamPosition::state_example}};

// A stream may hand out views of a buffer that its next call overwrites.
Tensors copy_of(Tensors tensors) {
  for (auto& [name, tensor] : tensors) {
    if (tensor.defined()) tensor = tensor.clone();
  }
  return tensors;
}

std::string bytes_of(torch::serialize::OutputArchive& archive) {
  std::ostringstream out;
  archive.save_to(out);
  return std::move(out).str();
}

}  // namespace

// Many a `save` is empty, and exists only because libtorch's base class demands one.
Tensors detail::write_archive(const std::function<void(torch::serialize::OutputArchive&)>& save) {
  torch::serialize::OutputArchive archive;
  torch::serialize::OutputArchive empty;
  save(archive);
  std::string bytes = bytes_of(archive);
  if (bytes == bytes_of(empty)) return {};
  return {{"archive", at::from_blob(bytes.data(), {std::ssize(bytes)}, at::kByte).clone()}};
}

void detail::read_archive(const Tensors& state, const std::function<void(torch::serialize::InputArchive&)>& load) {
  const at::Tensor& bytes = state.at("archive");
  torch::serialize::InputArchive archive;
  archive.load_from(static_cast<const char*>(bytes.const_data_ptr()), bytes.nbytes());
  load(archive);
}

StreamPosition StreamPosition::from_tensors(const Tensors& tensors) {
  StreamPosition position;
  for (const auto& [name, member] : position_numbers) {
    position.*member = require_tensor(tensors, name, {}).item().toLong();
  }
  for (const auto& [name, tensor] : tensors) {
    if (name.starts_with(state_prefix)) position.state[name.substr(state_prefix.size())] = tensor;
  }
  return position;
}

Tensors StreamPosition::to_tensors() const {
  Tensors tensors;
  for (const auto& [name, member] : position_numbers) tensors[name] = at::scalar_tensor(this->*member, at::kLong);
  for (const auto& [name, tensor] : state) tensors[std::string(state_prefix) + name] = tensor;
  return tensors;
}

StreamReader::StreamReader(MakeStream make, Split split, std::uint64_t seed, const Group& group,
                           const std::optional<StreamPosition>& position)
    : make_(std::move(make)),
      split_(split),
      seed_(mix(seed, RandomUse::stream, split)),
      rank_(group.rank()),
      ranks_(group.size()) {
  open(0);
  if (position) {
    seek(*position);
  } else {
    fetch();
  }
}

// All ranks get the same random numbers here, so the shards of a shuffled stream do not overlap.
void StreamReader::open(std::int64_t epoch) {
  at_ = {.epoch = epoch, .shards = at_.shards};
  name_failure([&] { return fmt::format("in starting epoch {} of the stream", epoch + 1); },
               [&] {
                 if (!can_reset_) {
                   set_.reset();
                   seed_generator(c10::kCPU, seed_);
                   set_ = make_();
                   at_.shards = set_->shard(rank_, ranks_) ? ranks_ : 0;
                 }
                 seed_generator(c10::kCPU, mix(seed_, epoch));
                 can_reset_ = set_->reset();
               });
}

// A stream that is reset may carry something from one epoch into the next. Without its state, all are read again.
void StreamReader::seek(const StreamPosition& position) {
  if (position.shards != at_.shards) throw Error("the stream is not sharded as it was at the checkpoint");
  if (!can_reset_ && position.epoch > 0) open(position.epoch);
  if (!position.state.empty()) {
    while (at_.epoch < position.epoch) open(at_.epoch + 1);
    at_.example = at_.state_example = position.state_example;
    at_.state = position.state;
    name_failure([] { return "in restoring the stream's state"; }, [&] { set_->restore(copy_of(position.state)); });
  } else if (rank_ == 0) {
    log::info("The stream saves no state, so it is read again up to the checkpoint's place");
  }
  fetch();
  while (std::pair(at_.epoch, at_.example) < std::pair(position.epoch, position.example)) advance();
  if (this->position().digest == position.digest || (rank_ != 0 && !is_sharded())) return;
  log::warn(
      "The stream continues with another example than at the checkpoint. Its data has changed, or it does not "
      "save all of its state");
}

void StreamReader::fetch() {
  const bool trains = split_ == Split::train;
  const auto occasion = [&] { return fmt::format("in example {} of the stream", at_.example); };
  name_failure(occasion, [&] {
    const bool has_state_here = !at_.state.empty() && at_.state_example == at_.example;
    if (trains && at_.example % examples_between_states == 0 && !has_state_here) {
      Tensors state = copy_of(set_->state());
      if (!state.empty()) std::tie(at_.state, at_.state_example) = std::pair(std::move(state), at_.example);
    }
    seed_generator(c10::kCPU, mix(seed_, at_.epoch, at_.example, is_sharded() ? rank_ : 0));
    next_ = set_->next();
  });
  if (next_ || !trains) return;
  if (at_.example == 0) {
    const std::string whose = is_sharded() ? fmt::format("rank {}'s shard of the stream", rank_) : "the stream";
    throw Error(Diagnostic{.message = fmt::format("{} has no example in epoch {}", whose, at_.epoch + 1),
                           .notes = {at_.epoch > 0 && can_reset_ ? "its reset must go back to the start" : ""}});
  }
  open(at_.epoch + 1);
  fetch();
}

void StreamReader::advance() {
  ++at_.example;
  fetch();
}

StreamPosition StreamReader::position() const {
  StreamPosition position = at_;
  if (next_) position.digest = static_cast<std::int64_t>(text::stable_hash(sha256(pack_tensors(*next_))));
  return position;
}

NamedBatch StreamReader::read(std::int64_t count) {
  std::vector<Tensors> examples;
  for (; next_ && std::ssize(examples) < count; advance()) examples.push_back(copy_of(*next_));
  NamedBatch batch{.size = std::ssize(examples)};
  if (examples.empty()) return batch;
  name_failure([] { return "in making a batch"; }, [&] { batch.tensors = set_->collate(examples); });
  return batch;
}

void StreamReader::skip(std::int64_t count) {
  for (; next_ && count > 0; --count) advance();
}

}  // namespace ladon::train
