#pragma once

// The files in data/ are outputs of the modules of NAMM's reference code (SakanaAI/evo-memory at commit 3a0a6bd) on
// seeded inputs. LADON_NAMM_VECTORS names another folder of such files, so no test may assume a size or a setting.

#include <cstdlib>
#include <string>

#include <ATen/core/Formatting.h>
#include <ATen/ops/tensor.h>
#include <gtest/gtest.h>

#include "tests/plugins/support.h"

namespace ladon::test {

inline Config vectors(const std::string& name) {
  const char* chosen = std::getenv("LADON_NAMM_VECTORS");
  // CTest runs a test in the build folder, so a relative path is taken from the repository's root.
  return Config(load(source_dir() / (chosen != nullptr ? chosen : "tests/plugins/vectors/data") / (name + ".json")));
}

/// From {"shape": [...], "data": [...]}.
inline at::Tensor tensor(const Config& node, at::ScalarType type = at::kFloat) {
  std::vector<double> numbers;
  const Value data = node["data"].value();
  for (const Value& number : data.list()) numbers.push_back(number.number());
  return at::tensor(numbers).view(node.get<std::vector<std::int64_t>>("shape")).to(type);
}

/// Within `absolute` plus 1e-4 of the expected size.
inline testing::AssertionResult close_to(const at::Tensor& found, const Config& expected, double absolute = 1e-4) {
  const at::Tensor wanted =
      expected.value().is_map() ? tensor(expected, at::kDouble) : at::tensor(expected.as<double>())[0];
  if (found.sizes() != wanted.sizes()) {
    return testing::AssertionFailure() << expected.key() << " is " << wanted.sizes() << ", found " << found.sizes();
  }
  if (found.to(at::kDouble).allclose(wanted, 1e-4, absolute)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << expected.key() << " is off by " << found.sub(wanted).abs().max().item<double>();
}

inline testing::AssertionResult equal_to(const at::Tensor& found, const Config& expected) {
  if (found.equal(tensor(expected, at::kLong))) return testing::AssertionSuccess();
  return testing::AssertionFailure() << expected.key() << " differs from\n" << found;
}

}  // namespace ladon::test
