#pragma once

#include <span>
#include <vector>

#include "plugins/search/tpe.h"

namespace ladon::search {

/// A density over the parameters: a mixture with a kernel at each of some points, and a flat one as the prior. A kernel
/// is a product over the parameters, of a truncated normal for a number and of a favoured option for a choice.
class Parzen {
 public:
  /// `weights` average 1. `narrowest` is the least width of a kernel, as a share of a parameter's span.
  Parzen(std::span<const Dimension> parameters, std::span<const Point> points, std::vector<double> weights,
         double narrowest, const TpeOptions& options);

  Point draw(Random& random) const;
  /// Leaves out a term that depends only on the point, which cancels in the ratio of two densities.
  double log_density(const Point& point) const;

 private:
  /// One kernel along one parameter. For a choice, `centre` is the option and `width` the chance of a flat draw
  /// instead.
  struct Factor {
    double centre = 0;
    double width = 0;
    double inside = 1;  ///< The share of the normal that lies between 0 and 1.
  };

  void add_factors(std::size_t dimension, std::span<const Point> points, double narrowest, bool uses_endpoints);

  std::span<const Dimension> parameters_;
  std::vector<std::vector<Factor>> kernels_;
  std::vector<double> shares_;  // The kernels' weights. With the prior's they sum to 1.
  double prior_share_;
};

}  // namespace ladon::search
