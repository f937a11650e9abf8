// The app `minimize`, which tries an algorithm on functions whose minimum is known.

#include <ATen/TensorOperators.h>
#include <ATen/ops/logspace.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <ladon/evolution/algorithm.h>
#include <ladon/job.h>
#include <ladon/log.h>

#include "plugins/evolution/targets.h"

namespace ladon::evolution {
namespace {

enum class Function : std::uint8_t { sphere, ellipsoid, rosenbrock };

void describe(Choices<Function>& choice) {
  choice("sphere", Function::sphere);
  choice("ellipsoid", Function::ellipsoid);
  choice("rosenbrock", Function::rosenbrock);
}

// The value at each row. Every function is 0 where all coordinates are 1.
// The ellipsoid's condition number is a million.
at::Tensor evaluate(Function function, const at::Tensor& rows) {
  const at::Tensor squares = (rows - 1).square();
  if (function == Function::sphere) return squares.sum(1);
  if (function == Function::ellipsoid) return squares.mv(at::logspace(0, 6, rows.size(1), 10, at::kDouble));
  return (100 * (rows.slice(1, 1) - rows.slice(1, 0, -1).square()).square() + squares.slice(1, 0, -1)).sum(1);
}

struct Problem {
  Function function = Function::sphere;
  std::int64_t dimensions = 10;
  double target = 1e-8;
  std::int64_t max_evaluations = 20000;
};

void describe(Fields& field, Problem& problem) {
  field("function", problem.function).help("What is minimised, starting from 0");
  field("dimensions", problem.dimensions).help("The number of parameters").min(2);
  field("target", problem.target).help("The search ends when the solution's value is below this").above(0);
  field("max_evaluations", problem.max_evaluations).help("It also ends after this many candidates").min(1);
}

class Minimize final : public App {
 public:
  static void declare(Uses& use) {
    use.reads<Problem>("problem");
    use.builds<Algorithm>("evolution_algorithm");
  }

  Metrics run(Job& job) override {
    const auto problem = job.get<Problem>("problem");
    const auto algorithm = job.instantiate<Algorithm>("evolution_algorithm");
    if (!algorithm) throw job.config()["evolution_algorithm"].error("expected a _target_, found null");
    algorithm->start(at::zeros({problem.dimensions}, at::kDouble), job.seed());
    const auto value = [&] { return evaluate(problem.function, algorithm->solution().unsqueeze(0)).item<double>(); };

    std::int64_t evaluations = 0;
    while (evaluations < problem.max_evaluations && value() >= problem.target) {
      const at::Tensor candidates = algorithm->ask();
      const at::Tensor fitness = -evaluate(problem.function, candidates);
      algorithm->tell(candidates, {fitness.const_data_ptr<double>(), static_cast<std::size_t>(fitness.numel())});
      evaluations += fitness.numel();
    }
    log::info(fmt::format("The solution's value is {:.3g} after {} evaluations", value(), evaluations));
    return {{"value", value()}, {"evaluations", static_cast<double>(evaluations)}};
  }
};

}  // namespace

void add_minimize(Registry& registry) {
  registry.add<App, Minimize>("minimize").help("Tries an evolution algorithm on a function whose minimum is known");
}

}  // namespace ladon::evolution
