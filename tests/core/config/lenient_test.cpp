#include "core/config/interpolation/lenient.h"

#include <gtest/gtest.h>

#include <ladon/formats.h>

namespace ladon {
namespace {

TEST(ResolveLeniently, ResolvesAroundEachFailureAndReportsOnlyRealFaults) {
  const Config config(parse_yaml(R"(
n: 1
unset: ???
list: ['${n}', '${foreign:1}', '${unset}']
map: {7: '${n}', broken: '${nowhere}'}
)",
                                 "c.yaml"));
  std::vector<std::string> faults;
  const Value resolved =
      resolve_leniently(config, [&](const Config& node, const ConfigError&) { faults.push_back(node.key()); });
  EXPECT_EQ(resolved, parse_yaml(R"(
n: 1
unset: ???
list: [1, '${foreign:1}', '???']
map: {7: 1, broken: '${nowhere}'}
)",
                                 "expected.yaml"));
  EXPECT_EQ(faults, std::vector<std::string>{"map.broken"});
  EXPECT_EQ(resolve_leniently(config), resolved);
}

}  // namespace
}  // namespace ladon
