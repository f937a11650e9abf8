#include <any>
#include <array>
#include <chrono>
#include <deque>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include <gtest/gtest.h>

#include <ladon/fields.h>
#include <ladon/formats.h>

#include "core/config/typed/conform.h"
#include "tests/support/support.h"

namespace other_library {
struct Point {
  int x = 0;
  int y = 0;
};
struct Size final {
  double width = 1;
};
}  // namespace other_library

LADON_DESCRIBE(other_library::Point, x, y);

namespace user {

struct Window {
  struct Border {
    int width = 1;
  };
  other_library::Point corner{3, 4};
  std::vector<other_library::Size> sizes;
  Border border;
  int left_out = 7;
};
// The order does not matter, nor does the namespace.
LADON_DESCRIBE(Window, corner, sizes, border);
LADON_DESCRIBE(Window::Border, width);
LADON_DESCRIBE(other_library::Size, width);

#define FOUR(x) x##0, x##1, x##2, x##3
#define SIXTY_FOUR(x) SIXTEEN(x##0), SIXTEEN(x##1), SIXTEEN(x##2), SIXTEEN(x##3)
#define SIXTEEN(x) FOUR(x##0), FOUR(x##1), FOUR(x##2), FOUR(x##3)
struct Wide {
  int SIXTY_FOUR(a), SIXTY_FOUR(b), SIXTY_FOUR(c), SIXTY_FOUR(d);
};
LADON_DESCRIBE(Wide, SIXTY_FOUR(a), SIXTY_FOUR(b), SIXTY_FOUR(c), SIXTY_FOUR(d));

struct Circle {
  double radius = 1;
};
LADON_DESCRIBE(Circle, radius);

struct Tree {
  std::variant<double, std::vector<Tree>, std::map<int, Tree>> below;
};
LADON_DESCRIBE(Tree, below);

struct Limited {
  std::chrono::milliseconds timeout{250};
  std::chrono::seconds period{60};
  std::set<int> ports;
  std::pair<float, float> betas{0.5F, 0.5F};
  std::variant<std::string, Circle> shape = Circle{5};
};
void describe(ladon::Fields& field, Limited& limited) {
  field("timeout", limited.timeout).min(std::chrono::milliseconds(100)).below(60);
  field("period", limited.period).choices({"1min", "1h"});
  field("ports", limited.ports).max(9);
  field("betas", limited.betas).max(0.7F);
  field("shape", limited.shape);
}

struct DefaultsInDescribe {
  int threads = 0;
};
void describe(ladon::Fields& field, DefaultsInDescribe& options) {
  options.threads = 8;
  field("threads", options.threads);
}

struct Tag {};

}  // namespace user

// A program's own codecs for standard types: a full specialisation, and a partial one that is as general as ladon's.
template <>
struct ladon::Codec<std::pair<user::Tag, int>> {
  static std::pair<user::Tag, int> read(const Config& node, Builder* /*builder*/) { return {{}, node.as<int>()}; }
};
template <class Count>
struct ladon::Codec<std::chrono::duration<Count, std::deca>> {
  static auto read(const Config& node, Builder* /*builder*/) {
    return std::chrono::duration<Count, std::deca>(node.as<Count>());
  }
};

namespace ladon {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using std::chrono::seconds;

template <class T>
T read_as(const std::string& text) {
  return Config(parse_yaml("key: " + text, "c.yaml")).get<T>("key");
}

/// The first line of the error and its notes, without the file's name and the quoted line.
template <class T>
std::string fault_as(const std::string& text) {
  try {
    read_as<T>(text);
  } catch (const ConfigError& error) {
    std::string fault = error.diagnostic().key + ": " + error.diagnostic().message;
    for (const std::string& note : error.diagnostic().notes) fault += note.empty() ? "" : " | " + note;
    return fault;
  }
  return "no error";
}

template <class T>
std::string rewritten(const std::string& text) {
  const T value = read_as<T>(text);
  const std::string written = to_inline_yaml(Codec<T>::write(value));
  EXPECT_TRUE(read_as<T>(written) == value) << written;
  return written;
}

TEST(FixedLists, ReadAndWrite) {
  EXPECT_EQ((read_as<std::array<int, 3>>("[1, 2, 3]")), (std::array{1, 2, 3}));
  EXPECT_EQ((rewritten<std::array<bool, 0>>("[]")), "[]");
  EXPECT_EQ((rewritten<std::pair<std::string, double>>("[a, 2]")), "[a, 2.0]");
  EXPECT_EQ((rewritten<std::tuple<char, std::optional<bool>, std::vector<seconds>>>("[65, null, [1min]]")),
            "[65, null, [60s]]");
}

TEST(FixedLists, TheWrongLengthOrElementIsRefusedAtItsPlace) {
  EXPECT_EQ(test::error_of([] { read_as<std::array<int, 3>>("[1, 2]"); }),
            "c.yaml:1: key: expected a list of 3 elements, found 2\n  1 | key: [1, 2]\n    | ^");
  EXPECT_EQ(fault_as<std::tuple<int>>("[1, 2]"), "key: expected a list of 1 element, found 2");
  EXPECT_EQ((fault_as<std::pair<int, int>>("3")), "key: expected a list, found the integer 3");
  EXPECT_EQ((fault_as<std::pair<int, bool>>("[1, 2]")), "key[1]: expected true or false, found the integer 2");
}

TEST(Sets, AreWrittenInAFixedOrder) {
  EXPECT_EQ(rewritten<std::set<std::string>>("[b, a]"), "[a, b]");
  EXPECT_EQ((rewritten<std::set<int, std::greater<>>>("[1, 3, 2]")), "[3, 2, 1]");
  EXPECT_EQ(rewritten<std::unordered_set<int>>("[10, -1, 9, 200]"), "[-1, 9, 10, 200]");
  EXPECT_EQ(rewritten<std::unordered_set<std::uint64_t>>("[10000000000000000000, 9999999999999999999]"),
            "[9999999999999999999, 10000000000000000000]");
}

TEST(Sets, ARepeatIsRefusedHoweverItIsSpelled) {
  const std::string repeat = "key[2]: the set has this element already | it equals key[0]";
  EXPECT_EQ(fault_as<std::set<std::string>>("[1, b, '1']"), repeat);
  EXPECT_EQ(fault_as<std::set<double>>("[0, 1, -0.0]"), repeat);
  EXPECT_EQ(fault_as<std::set<seconds>>("[60s, 1s, 1min]"), repeat);
  EXPECT_EQ(fault_as<std::set<std::set<int>>>("[[1, 2], [1], [2, 1]]"), repeat);
  EXPECT_EQ(fault_as<std::set<std::filesystem::path>>("[a/b, a//b]"), "key[1]: the set has this element already");
  EXPECT_EQ(fault_as<std::set<double>>("[1, .nan]"), "key[1]: a set cannot hold NaN");
  EXPECT_EQ(read_as<std::set<std::vector<int>>>("[[1, 2], [2, 1]]").size(), 2);
}

TEST(Maps, TakeStringsOrIntegersAsKeys) {
  EXPECT_EQ((rewritten<std::unordered_map<std::string, int>>("{b: 1, c: 2, a: 3}")), "{a: 3, b: 1, c: 2}");
  EXPECT_EQ((rewritten<std::unordered_map<int, bool>>("{10: true, '9': false, -1: true}")),
            "{-1: true, 9: false, 10: true}");
  EXPECT_EQ((rewritten<std::map<std::uint64_t, int>>("{18446744073709551615: 1}")), "{18446744073709551615: 1}");
}

TEST(Maps, ABadKeyIsRefusedAtTheKey) {
  using Bytes = std::map<std::uint8_t, int>;
  EXPECT_EQ(test::error_of([] { read_as<Bytes>("{1: 1, two: 2}"); }),
            "c.yaml:1: key.two: expected an integer as the key, found the string 'two'\n"
            "  1 | key: {1: 1, two: 2}\n"
            "    |             ^");
  EXPECT_EQ(fault_as<Bytes>("{1.5: 1}"), "key.1.5: expected an integer as the key, found the number 1.5");
  EXPECT_EQ(fault_as<Bytes>("{true: 1}"), "key.True: expected an integer as the key, found true");
  EXPECT_EQ(fault_as<Bytes>("{256: 1}"), "key.256: expected a key from 0 to 255, found the integer 256");
  EXPECT_EQ(fault_as<Bytes>("{1: 1, '01': 2}"), "key.01: the key 1 is given twice");
}

TEST(Variants, TheAlternativeThatAValueIsWinsOverAConversion) {
  EXPECT_EQ((read_as<std::variant<double, std::string, int>>("3").index()), 2);
  EXPECT_EQ((read_as<std::variant<int, double>>("1e6").index()), 1);
  EXPECT_EQ((read_as<std::variant<int, std::string>>("'3'").index()), 1);
  EXPECT_EQ((read_as<std::variant<std::vector<std::string>, std::vector<int>>>("[1, 2]").index()), 1);
  EXPECT_EQ((read_as<std::variant<std::pair<double, double>, std::pair<int, double>>>("[1, 2]").index()), 1);
  EXPECT_EQ((read_as<std::variant<std::map<std::string, int>, std::map<int, int>>>("{1: 2}").index()), 1);
  EXPECT_EQ((read_as<std::variant<Value, int>>("3").index()), 1);
}

TEST(Variants, OtherwiseTheFirstThatFitsWins) {
  EXPECT_EQ((rewritten<std::variant<bool, double, std::string>>("3")), "3.0");
  EXPECT_EQ((read_as<std::variant<std::int8_t, std::int64_t>>("300").index()), 1);
  EXPECT_EQ((read_as<std::variant<seconds, std::string>>("30s").index()), 0);
  EXPECT_EQ((read_as<std::variant<seconds, std::string>>("never").index()), 1);
  EXPECT_EQ((read_as<std::variant<other_library::Point, user::Circle>>("{radius: 2}").index()), 1);
  EXPECT_EQ((rewritten<std::variant<int, std::monostate>>("null")), "null");
}

TEST(Variants, AValueThatFitsNoneGetsTheReasons) {
  EXPECT_EQ((fault_as<std::variant<std::uint8_t, std::vector<int>, std::monostate>>("300")),
            "key: expected integer or list of integer or null, found the integer 300"
            " | as integer: expected an integer from 0 to 255, found the integer 300"
            " | as null: expected null, found the integer 300");
  EXPECT_EQ((fault_as<std::variant<other_library::Point, user::Circle>>("{x: a}")),
            "key: expected other_library::Point or user::Circle, found a map"
            " | as other_library::Point: key.x: expected an integer, found the string 'a'"
            " | as user::Circle: key.x: user::Circle has no argument 'x'");
  EXPECT_EQ((fault_as<std::variant<int, std::vector<int>>>("[1, a]")),
            "key[1]: expected an integer, found the string 'a'");
  EXPECT_EQ((fault_as<std::variant<int, bool>>("???")),
            "key: this has no value yet (???) | give it one, as in key=VALUE");
}

TEST(Variants, AStructKeepsItsOwnersDefaultsAndMayHoldItsOwnKind) {
  EXPECT_EQ(std::get<user::Circle>(read_as<user::Limited>("{shape: {}}").shape).radius, 5);
  EXPECT_EQ(to_inline_yaml(Codec<user::Tree>::write(read_as<user::Tree>("{below: [{below: {7: {below: 1}}}]}"))),
            "{below: [{below: {7: {below: 1.0}}}]}");
  EXPECT_THROW(read_as<user::Tree>("{below: ['${key}']}"), ConfigError);
}

TEST(Durations, ReadEveryUnitExactly) {
  EXPECT_EQ(read_as<milliseconds>("250ms"), 250ms);
  EXPECT_EQ(read_as<milliseconds>("1.001 s"), 1001ms);
  EXPECT_EQ(read_as<seconds>("-5min"), -5min);
  EXPECT_EQ(read_as<seconds>("1e3ms"), 1s);
  EXPECT_EQ(read_as<std::chrono::minutes>(".5h"), 30min);
  EXPECT_EQ(read_as<std::chrono::hours>("2d"), 48h);
  EXPECT_EQ(read_as<std::chrono::nanoseconds>("3µs"), 3us);
  EXPECT_EQ(read_as<std::chrono::nanoseconds>("9223372036.854775807s"), std::chrono::nanoseconds::max());
  EXPECT_EQ(read_as<std::chrono::duration<double>>("250ms").count(), 0.25);
}

TEST(Durations, AreWrittenSoThatTheyReadBack) {
  EXPECT_EQ(rewritten<milliseconds>("2s"), "2000ms");
  EXPECT_EQ(rewritten<std::chrono::microseconds>("7us"), "7us");
  EXPECT_EQ(rewritten<std::chrono::weeks>("14d"), "14d");
  EXPECT_EQ((rewritten<std::chrono::duration<int, std::ratio<1, 60>>>("50ms")), "3/60s");
  EXPECT_EQ((rewritten<std::chrono::duration<float, std::milli>>("0.1ms")), "0.1ms");
  EXPECT_EQ(rewritten<std::chrono::duration<double>>("1ns"), "1e-09s");
  EXPECT_EQ(rewritten<std::chrono::duration<double>>(".inf"), ".inf");
}

TEST(Durations, NothingIsGuessedOrTruncated) {
  EXPECT_EQ(fault_as<seconds>("30"),
            "key: expected a duration, found the integer 30"
            " | add a unit, as in 30s; the units are ns, us, ms, s, min, h and d");
  EXPECT_EQ(fault_as<seconds>("1500ms"), "key: expected a multiple of 1s, found 1500ms");
  EXPECT_EQ((fault_as<std::chrono::duration<std::uint8_t, std::milli>>("1s")),
            "key: expected a duration from 0ms to 255ms, found 1s");
  for (const char* text : {"9223372036.854775808s", "1e999d", ".inf"})
    EXPECT_TRUE(fault_as<std::chrono::nanoseconds>(text).starts_with("key: expected a duration from -92")) << text;
  EXPECT_TRUE(fault_as<std::chrono::duration<float>>("1e39s").starts_with("key: expected a duration from -3.4"));
  for (const char* text : {"5m", "1h30min", "s", "''", "'30'", "1/0s", "1..5s", ".-5s", "1e1000s", "[1s]", "true"})
    EXPECT_TRUE(fault_as<seconds>(text).starts_with("key: expected a duration, found")) << text;
}

TEST(FieldLimits, HoldForDurationsAndForElementsOfEachContainer) {
  EXPECT_EQ(fault_as<user::Limited>("{timeout: 0.1s, period: 3600s, ports: [9], betas: [0.7, 0]}"), "no error");
  EXPECT_EQ(fault_as<user::Limited>("{timeout: 99ms}"), "key.timeout: expected at least 0.1s, found 99ms");
  EXPECT_EQ(fault_as<user::Limited>("{timeout: 1min}"), "key.timeout: expected less than 60s, found 60000ms");
  EXPECT_TRUE(fault_as<user::Limited>("{period: 2h}").starts_with("key.period: expected one of 1min, 1h"));
  EXPECT_EQ(fault_as<user::Limited>("{ports: [10, 1]}"), "key.ports[0]: expected at most 9, found 10");
  EXPECT_EQ(fault_as<user::Limited>("{betas: [0, 0.8]}"), "key.betas[1]: expected at most 0.7, found 0.8");
}

TEST(Schemas, ConvertOrRefuseWhatIsMergedIntoEachKind) {
  const auto merged = [](const std::string& text) {
    return conform(parse_yaml(text), std::make_shared<Type>(Codec<user::Limited>::type()), "");
  };
  EXPECT_EQ(merged("{timeout: 1s, ports: ['1'], betas: [0, '0.5'], shape: round}"),
            parse_yaml("{timeout: 1s, period: 60s, ports: [1], betas: [0.0, 0.5], shape: round}"));
  for (const char* text : {"timeout: 5", "ports: [a]", "betas: [1]", "betas: [1, a]"})
    EXPECT_THROW(merged(text), ConfigError) << text;
}

TEST(DescribeMacro, CoversNestedStructsAndThoseOfOtherLibraries) {
  const auto window = read_as<user::Window>("{corner: {y: 9}, sizes: [{width: 2}], border: {width: 3}}");
  EXPECT_EQ(to_inline_yaml(Codec<user::Window>::write(window)),
            "{corner: {x: 3, 'y': 9}, sizes: [{width: 2.0}], border: {width: 3}}");
  EXPECT_TRUE(fault_as<user::Window>("{left_out: 1}").starts_with("key.left_out: user::Window has no argument"));
}

TEST(DescribeMacro, Takes256Members) {
  EXPECT_EQ(Codec<user::Wide>::members().size(), 256);
  EXPECT_EQ(read_as<user::Wide>("{d333: 5}").d333, 5);
}

TEST(OwnCodecs, WinOverThoseOfStandardTypes) {
  EXPECT_EQ((read_as<std::pair<user::Tag, int>>("4").second), 4);
  EXPECT_EQ((read_as<std::vector<std::chrono::duration<int, std::deca>>>("[3]").at(0)), 30s);
}

TEST(DescribedStructs, WritingOneLeavesItAlone) {
  const auto options = read_as<user::DefaultsInDescribe>("{threads: 2}");
  Codec<user::DefaultsInDescribe>::write(options);
  EXPECT_EQ(options.threads, 2);
}

struct TakesAnything {
  TakesAnything() = default;
  template <class T>
  TakesAnything(const T& text) : size(text.size()) {}
  std::size_t size = 0;
};
template <class T>
struct Holder {
  std::string name;
  int numbers[3];  // NOLINT(*-avoid-c-arrays)
  std::optional<TakesAnything> other;
  std::any anything;
  std::vector<Holder> children;
  T held;
  std::function<void()> last;
};
using Owner = std::unique_ptr<int>;
static_assert(detail::is_copyable<Holder<std::optional<std::deque<Holder<Value>>>>>);
static_assert(!detail::is_copyable<Holder<Owner>>);
static_assert(!detail::is_copyable<Holder<std::vector<Owner>>>);
static_assert(!detail::is_copyable<Holder<std::optional<std::map<int, Holder<std::vector<Owner>>>>>>);
static_assert(!detail::is_copyable<Holder<std::variant<int, std::pair<int, std::vector<Owner>>>>>);

}  // namespace
}  // namespace ladon
