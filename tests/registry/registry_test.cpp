#include <gtest/gtest.h>

#include <ladon/formats.h>
#include <ladon/registry.h>

#include "tests/support/support.h"

namespace shapes {

struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
};

struct Unit : Shape {
  double area() const override { return 1; }
};

struct Square : Shape {
  struct Options {
    double side = 1;
  };
  explicit Square(Options options) : side(options.side) {
    if (side == 13) throw ladon::ArgumentError("side", "that is unlucky");
    if (side == 99) throw std::runtime_error("out of paper");
  }
  double area() const override { return side * side; }
  double side;
};
void describe(ladon::Fields& field, Square::Options& options) { field("side", options.side).min(0).help("Length"); }

struct Stack : Shape {
  struct Options {
    std::shared_ptr<Shape> base;
    std::vector<std::shared_ptr<Shape>> others;
    Square::Options lid{0};
  };
  explicit Stack(Options given) : options(std::move(given)) {}
  double area() const override {
    double total = options.base->area() + options.lid.side;
    for (const auto& other : options.others) total += other->area();
    return total;
  }
  Options options;
};
void describe(ladon::Fields& field, Stack::Options& options) {
  field("base", options.base).required();
  field("others", options.others);
  field("lid", options.lid);
}

std::shared_ptr<Shape> half_square(const Square::Options& options) {
  return std::make_shared<Square>(Square::Options{options.side / 2});
}

}  // namespace shapes

namespace ladon {
namespace {

using namespace shapes;

class Instantiate : public testing::Test {
 protected:
  Instantiate() {
    registry.add<Shape, Unit>("Unit");
    registry.add<Shape, Square>("Square").alias("geometry.Square");
    registry.add<Shape, Stack>("Stack");
    registry.add("half_square", half_square);
    registry.add<Square::Options>("SquareOptions");
  }

  std::shared_ptr<Shape> build(const std::string& text, const Arguments& arguments = {}) {
    return registry.instantiate<Shape>(Config(parse_yaml(text, "c.yaml"))["shape"], arguments);
  }
  std::string error(const std::string& text, const Arguments& arguments = {}) {
    return test::error_of([&] { build(text, arguments); });
  }

  Registry registry;
};

TEST_F(Instantiate, BuildsNestedTargetsFunctionsAndOptions) {
  EXPECT_EQ(build("square: {_target_: geometry.Square, side: 3, _convert_: all}\n"
                  "shape:\n"
                  "  _target_: Stack\n"
                  "  base: ${square}\n"
                  "  others: [{_target_: Unit}, {_target_: half_square, side: 4}]\n"
                  "  lid: {_target_: SquareOptions, side: 100}\n")
                ->area(),
            9 + 1 + 4 + 100);
  EXPECT_EQ(build("shape: null"), nullptr);
}

TEST_F(Instantiate, EachUseOfANodeBuildsItsOwnObject) {
  const auto stack = std::dynamic_pointer_cast<Stack>(
      build("{u: {_target_: Unit}, shape: {_target_: Stack, base: '${u}', others: ['${u}']}}"));
  EXPECT_NE(stack->options.base, stack->options.others.at(0));
}

TEST_F(Instantiate, ACallSiteArgumentReplacesTheConfigsBeforeThatIsRead) {
  EXPECT_EQ(build("shape: {_target_: Square, side: '${absent}'}", {{"side", 5}})->area(), 25);
  const auto square = std::make_shared<Square>(Square::Options{2});
  const auto stack =
      std::dynamic_pointer_cast<Stack>(build("shape: {_target_: Stack, base: {_target_: Absent}}", {{"base", square}}));
  EXPECT_EQ(stack->options.base, square);
  EXPECT_EQ(error("shape: {_target_: Stack}", {{"base", std::make_shared<int>()}}),
            "c.yaml:1: shape: the argument 'base', which the program passes: expected shapes::Shape, found int\n  1 | "
            "shape: {_target_: Stack}\n    | ^");
}

TEST_F(Instantiate, AnUnknownTargetOrArgumentGetsTheNearestName) {
  EXPECT_EQ(error("shape:\n  _target_: Sqare\n"),
            "c.yaml:2: shape._target_: there is no target 'Sqare'\n"
            "  2 |   _target_: Sqare\n"
            "    |             ^\n"
            "  did you mean 'Square'?");
  EXPECT_EQ(error("shape:\n  _target_: Stack\n  base: {_target_: Square, side: 99}\n  other: []\n"),
            "c.yaml:4: shape.other: Stack has no argument 'other'\n"
            "  4 |   other: []\n"
            "    |   ^\n"
            "  did you mean 'others'?");
}

TEST_F(Instantiate, ATargetOfAnotherKindIsRefused) {
  EXPECT_EQ(error("shape:\n  _target_: SquareOptions\n"),
            "c.yaml:2: shape._target_: expected a target of the kind shapes::Shape, but 'SquareOptions' is a "
            "shapes::Square::Options\n"
            "  2 |   _target_: SquareOptions\n"
            "    |             ^\n"
            "  targets of that kind: Square, Stack, Unit, half_square");
  EXPECT_EQ(error("shape: Square"),
            "c.yaml:1: shape: expected a map with a _target_ of the kind shapes::Shape, found the string 'Square'\n  1 "
            "| shape: Square\n    |        ^");
}

TEST_F(Instantiate, AConstructorsExceptionComesBackWithItsPlace) {
  EXPECT_EQ(error("size: 13\nshape:\n  _target_: Square\n  side: ${size}\n"),
            "c.yaml:1: size: that is unlucky\n"
            "  1 | size: 13\n"
            "    |       ^\n"
            "  used as shape.side (c.yaml:4)");
  EXPECT_EQ(error("shape:\n  _target_: Stack\n  base:\n    _target_: Square\n    side: 99\n"),
            "c.yaml:3: shape.base: cannot build Square: out of paper\n  3 |   base:");
}

TEST_F(Instantiate, ObjectsThatNeedEachOtherShowTheCycle) {
  EXPECT_EQ(error("shape: {_target_: Stack, base: '${other}'}\nother:\n  _target_: Stack\n  base: ${shape}\n"),
            "c.yaml:4: other.base: these objects need each other: shape -> other -> shape\n  4 |   base: ${shape}\n    "
            "|         ^");
}

TEST_F(Instantiate, SettingsThatCannotBeHonouredAreRefused) {
  EXPECT_THROW(build("shape: {_target_: Unit, _partial_: true}"), ConfigError);
  EXPECT_THROW(build("shape: {_target_: Stack, _recursive_: false, base: {_target_: Unit}}"), ConfigError);
  EXPECT_EQ(build("shape: {_target_: Square, _recursive_: false, _partial_: false}")->area(), 1);
}

TEST_F(Instantiate, TheCatalogDescribesEachArgument) {
  EXPECT_EQ(Config(registry.catalog())["Square"].written(),
            parse_yaml("{aliases: [geometry.Square], interface: 'shapes::Shape', help: '',"
                       " arguments: [{name: side, type: {kind: number}, default: 1.0, min: 0.0, help: Length}]}"));
}

}  // namespace
}  // namespace ladon
