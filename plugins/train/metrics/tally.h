#pragma once

#include <map>
#include <string>

#include <ladon/job.h>

namespace ladon::train {

/// Weighted means by name, which each rank gathers for itself.
class Tally {
 public:
  /// `sum` is a mean times its `weight`.
  void add(const std::string& name, double sum, double weight);
  bool empty() const { return totals_.empty(); }
  /// The means over all ranks, whose names may differ. Every rank calls it and gets the same result.
  Metrics means(Group& group) const;

 private:
  struct Total {
    double sum = 0;
    double weight = 0;
  };

  std::string pack() const;
  void add_packed(std::string_view bytes);

  std::map<std::string, Total> totals_;
};

}  // namespace ladon::train
