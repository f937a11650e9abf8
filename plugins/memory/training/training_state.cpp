#include "plugins/memory/training/training_state.h"

#include <fmt/format.h>

#include "plugins/memory/policy/normalizer.h"

namespace ladon::memory {
namespace {

template <class Action>
auto reading(const Checkpoint& checkpoint, std::string_view part, const Action& use) {
  const Tensors tensors = checkpoint.read(part);
  try {
    return use(tensors);
  } catch (const Error& error) {
    throw Error(
        fmt::format("{} does not fit this job: {}", checkpoint.file(part).string(), error.diagnostic().message));
  }
}

}  // namespace

void TrainingState::start(std::uint64_t seed) {
  if (leads()) algorithm_.start(policy_.initial_parameters().to(at::kDouble), seed);
}

at::Tensor TrainingState::share(const at::Tensor& leaders) {
  return unpack_tensors(job_.group().broadcast(leads() ? pack_tensors({{"shared", leaders}}) : "")).at("shared");
}

at::Tensor TrainingState::ask() { return share(leads() ? algorithm_.ask() : at::Tensor()); }

at::Tensor TrainingState::solution() { return share(leads() ? algorithm_.solution() : at::Tensor()); }

void TrainingState::tell(const at::Tensor& candidates, std::span<const double> fitness) {
  if (leads()) algorithm_.tell(candidates, fitness);
  evolution_file_.reset();
  ++iteration;
}

void TrainingState::save(std::string_view name) {
  checkpoints_.write(name, [&] {
    Tensors model = policy_.normalizer() != nullptr ? policy_.normalizer()->state() : Tensors();
    model["parameters"] = algorithm_.solution().to(at::kFloat);
    RunCheckpoints::Contents contents;
    contents.state = {{"iteration", iteration},
                      {"misses", misses},
                      {"loss_scale", loss_scale},
                      {"tasks", tasks},
                      {"last_generation", Codec<Metrics>::write(last_generation)}};
    if (best) {
      contents.state.set("best", Map{{"fitness", best->fitness}, {"iteration", best->iteration}, {"loss", best->loss}});
    }
    contents.parts["model"] = model;
    contents.parts["evolution"] =
        evolution_file_ ? Checkpoint::Part(*evolution_file_) : Checkpoint::Part(algorithm_.state());
    return contents;
  });
  if (leads()) evolution_file_ = Checkpoint(checkpoints_.folder(name)).file("evolution");
}

at::Tensor TrainingState::load_policy(const Checkpoint& checkpoint) {
  return reading(checkpoint, "model", [&](const Tensors& model) {
    if (Normalizer* normalizer = policy_.normalizer()) normalizer->restore(model);
    return require_tensor(model, "parameters", {policy_.initial_parameters().numel()});
  });
}

void TrainingState::begin_stage(const Checkpoint& checkpoint) {
  load_policy(checkpoint);
  if (leads()) reading(checkpoint, "evolution", [&](const Tensors& state) { algorithm_.restore(state); });
  iteration = checkpoint.state().get<std::int64_t>("iteration");
  loss_scale = checkpoint.state().get<double>("loss_scale");
}

void TrainingState::resume(const Checkpoint& checkpoint) {
  begin_stage(checkpoint);
  const Config& state = checkpoint.state();
  best = Rating{state.get<double>("best.fitness"), state.get<std::int64_t>("best.iteration"),
                state.get<double>("best.loss")};
  misses = state.get<std::int64_t>("misses");
  tasks = state.get<std::string>("tasks");
  last_generation = state.get<Metrics>("last_generation");
  evolution_file_ = checkpoint.file("evolution");
}

}  // namespace ladon::memory
