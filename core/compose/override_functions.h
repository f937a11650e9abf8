#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/compose/override.h"

namespace ladon {

struct FunctionCall {
  std::string name;
  Origin origin;
  std::vector<Term> positional;
  std::vector<std::pair<std::string, Term>> named;
};

/// Applies one of the override grammar's functions: choice, range, int, sort and the rest.
Term evaluate(FunctionCall call);

}  // namespace ladon
