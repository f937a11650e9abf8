#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/job.h>
#include <ladon/train/metric.h>
#include <ladon/train/objective.h>

namespace ladon::train {

/// The config's `metrics`, with what this rank has shown them in the present evaluation.
class Measurements {
 public:
  explicit Measurements(Job& job);

  bool empty() const { return entries_.empty(); }
  /// Begins an evaluation. Outside of one, `add` does nothing.
  void start() { is_evaluating_ = true; }
  /// An empty `name` stands for all metrics.
  void add(std::string_view name, const at::Tensor& outputs, const at::Tensor& targets);
  /// Merges the states of all ranks and computes the results. Every rank calls it and gets the same numbers.
  Metrics finish(Group& group);

 private:
  struct Entry {
    void add(const Metric::State& state);
    /// Leaves the entry empty.
    Metric::State take();

    Config node;
    std::shared_ptr<Metric> metric;
    Tensors sums;
    std::map<std::string, std::vector<at::Tensor>> rows;
  };

  std::map<std::string, Entry, std::less<>> entries_;
  bool is_evaluating_ = false;
};

/// An objective that also shows the measurements all that it scores. They must outlive it.
std::shared_ptr<Objective> with_measurements(std::shared_ptr<Objective> objective, Measurements& measurements);

}  // namespace ladon::train
