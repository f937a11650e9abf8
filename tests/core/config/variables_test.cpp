#include "core/config/interpolation/variables.h"

#include <cstdlib>

#include <gtest/gtest.h>

#include <ladon/formats.h>

namespace ladon {
namespace {

TEST(Variables, AreFoundInTextsListsDefaultsAndComputedNames) {
  const Config config(parse_yaml(R"(
a: 'x${oc.env:A}y'
b: ['${oc.decode:${oc.env:B,${oc.env:C}}}']
c: {stage: PROD, key: '${oc.env:KEY_${.stage}}'}
escaped: '\${oc.env:NO}'
unknown: '${oc.env:${absent}} ${environment}'
)"));
  EXPECT_EQ(named_variables(config), (std::set<std::string>{"A", "B", "C", "KEY_PROD"}));
}

TEST(Variables, AreHiddenInAMessageEvenIfItCutsThemOff) {
  setenv("LADON_TEST_LONG", "0123456789abcdefghij", 1);
  setenv("LADON_TEST_WORD", "root", 1);
  setenv("LADON_TEST_SHORT", "1", 1);
  EXPECT_EQ(hide_variables("x0123456789abcd... for root, not roots, 1 time",
                           {"LADON_TEST_LONG", "LADON_TEST_WORD", "LADON_TEST_SHORT", "LADON_TEST_UNSET"}),
            "x${oc.env:LADON_TEST_LONG}... for ${oc.env:LADON_TEST_WORD}, not roots, 1 time");
}

}  // namespace
}  // namespace ladon
