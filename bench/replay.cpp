// Replays searches on a table of learning curves, with ladon's own sweeper and pruner and without starting a job.
// It reads a JSON file that bench/pruning.py has written, and prints a line for each trial: the search's number, the
// table's row, the steps that the trial took, and whether it ran to its end.

#include <iostream>

#include <ladon/ladon.h>

namespace {

using ladon::LearningCurve;

class Replay {
 public:
  explicit Replay(const ladon::Config& task) : budget_(task.get<double>("budget")) {
    for (const ladon::Config& parameter : task["parameters"].elements()) {
      parameters_.push_back({.choices = parameter.get<std::vector<std::string>>("choices"),
                             .high = parameter.get<double>("count") - 1,
                             .step = 1});
    }
    for (const ladon::Config& run : task["runs"].elements()) {
      LearningCurve& curve = table_.emplace_back(LearningCurve{.is_done = run.get<bool>("is_done")});
      for (const std::vector<double>& row : run.get<std::vector<std::vector<double>>>("rows"))
        curve.points.push_back({row[0], row[1]});
    }
  }

  /// Runs trials one after the other until they have used up the budget of steps. `pruner` may be null.
  void search(int number, ladon::Sweeper& sweeper, const ladon::Pruner* pruner) const {
    const ladon::Sweeper::Plan plan = sweeper.start(parameters_, 0);
    std::vector<ladon::Trial> trials;
    std::vector<LearningCurve> others;
    for (double spent = 0; spent < budget_ && trials.size() < plan.trials;) {
      const ladon::Point point = sweeper.propose(trials.size(), trials);
      const std::size_t row = row_of(point);
      const LearningCurve& whole = table_[row];
      LearningCurve curve;
      bool is_pruned = false;
      for (auto next = whole.points.begin(); next != whole.points.end() && !is_pruned; ++next) {
        curve.points.push_back(*next);
        is_pruned = pruner != nullptr && pruner->should_prune(curve, others);
      }
      curve.is_done = whole.is_done && !is_pruned;
      const double steps = curve.points.empty() ? 0 : curve.last_step();
      trials.push_back({point, whole.is_done || is_pruned ? curve.best_until(steps) : HUGE_VAL});
      std::cout << number << ' ' << row << ' ' << steps << ' ' << curve.is_done << '\n';
      spent += steps;
      if (!curve.points.empty()) others.push_back(std::move(curve));
    }
  }

 private:
  std::size_t row_of(const ladon::Point& point) const {
    std::size_t row = 0;
    for (std::size_t i = 0; i < point.size(); ++i)
      row = row * parameters_[i].count() + static_cast<std::size_t>(std::llround(point[i]));
    return row;
  }

  double budget_;
  std::vector<ladon::Dimension> parameters_;
  std::vector<LearningCurve> table_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: bench_replay PLUGINS TASK.json\n";
    return 2;
  }
  ladon::Registry registry({argv[1]});
  const ladon::Config task(ladon::load(argv[2]));
  const Replay replay(task);
  const auto pruner = registry.instantiate<ladon::Pruner>(task["pruner"]);
  int number = 0;
  for (const ladon::Config& sweeper : task["sweepers"].elements())
    replay.search(number++, *registry.instantiate<ladon::Sweeper>(sweeper), pruner.get());
}
