#include <gtest/gtest.h>

#include "core/text/text.h"

namespace ladon::text {
namespace {

using namespace std::string_literals;

TEST(Utf8, EveryCharacterIsEncodedAndDecodedAgain) {
  std::u32string all;
  for (char32_t point = 0; point < invalid; ++point) {
    if (point < 0xD800 || point > 0xDFFF) all += point;
  }
  EXPECT_TRUE(code_points(to_utf8(all)) == all);
  EXPECT_EQ(to_utf8(U"aé€😀"), "aé€😀");
}

// The expected values are those of Python's bytes.decode(errors="replace").
TEST(Utf8, EachBrokenSequenceBecomesOneReplacementCharacter) {
  const auto repaired = [](std::string_view bytes) { return replace_all(to_utf8(code_points(bytes)), "\uFFFD", "?"); };
  EXPECT_EQ(repaired("caf\xE9 x"), "caf? x");
  EXPECT_EQ(repaired("\xE2\x82x\xF0\x9F\x98"), "?x?");
  EXPECT_EQ(repaired("\xF0\x9F\xE2\x82\xAC"), "?€");
  EXPECT_EQ(repaired("\xC0\x80 \xE0\x80\x80"), "?? ???");       // Longer than needed.
  EXPECT_EQ(repaired("\xED\xA0\x80 \xF4\x90\x80"), "??? ???");  // A surrogate, and beyond the last code point.
}

TEST(Utf8, TheFirstInvalidByteIsFound) {
  EXPECT_EQ(find_invalid_utf8("é€\xE2\x82"), 5U);
  EXPECT_EQ(find_invalid_utf8("é€\uFFFD"), std::string_view::npos);
}

TEST(Utf16, IsConvertedInEitherByteOrderUnlessItHoldsHalfACharacter) {
  EXPECT_EQ(utf16_to_utf8("\xFF\xFE\xE9\0\x3D\xD8\0\xDE"s), "\uFEFFé😀");
  EXPECT_EQ(utf16_to_utf8("\xFE\xFF\0\xE9\xD8\x3D\xDE\0"s), "\uFEFFé😀");
  EXPECT_EQ(utf16_to_utf8("\xFF\xFE\xE9"), std::nullopt);
  EXPECT_EQ(utf16_to_utf8("\xFF\xFE\x3D\xD8x\0"s), std::nullopt);
}

}  // namespace
}  // namespace ladon::text
