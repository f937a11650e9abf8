#include <gtest/gtest.h>

#include <ladon/formats.h>
#include <ladon/registry.h>

#include "registry/instantiator.h"
#include "tests/registry/shapes.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

using namespace shapes;

class Instantiate : public testing::Test {
 protected:
  Instantiate() { add_shapes(registry); }

  std::shared_ptr<Shape> build(const std::string& text, const Arguments& arguments = {}) {
    return registry.instantiate<Shape>(Config(parse_yaml(text, "c.yaml"))["shape"], arguments);
  }
  std::string error(const std::string& text, const Arguments& arguments = {}) {
    return test::error_of([&] { build(text, arguments); });
  }

  std::string headline(const std::string& text) {
    const std::string whole = error(text);
    return whole.substr(0, whole.find('\n'));
  }
  Paint paint(const std::string& text) { return registry.get<Paint>(Config(parse_yaml(text, "c.yaml"))); }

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
            "  targets of that kind: Pair, Square, Stack, Unit, half_square");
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

TEST_F(Instantiate, TargetsAreBuiltInMapsAndListsWithoutAnOwner) {
  const Config config(parse_yaml("{all: {a: [{_target_: Unit}, null], b: [{_target_: Square, side: 2}]}}"));
  const auto all = registry.get<std::map<std::string, std::vector<std::shared_ptr<Shape>>>>(config["all"]);
  EXPECT_EQ(all.at("a").at(0)->area(), 1);
  EXPECT_EQ(all.at("a").at(1), nullptr);
  EXPECT_EQ(all.at("b").at(0)->area(), 4);
}

TEST_F(Instantiate, ArgsFillTheFieldsInOrder) {
  EXPECT_EQ(build("shape: {_target_: Stack, _args_: [{_target_: Square, _args_: [3]}, [{_target_: Unit}]]}")->area(),
            10);
  EXPECT_EQ(build("shape: {_target_: Square, _args_: [3]}", {{"_args_", List{4}}})->area(), 16);
  EXPECT_EQ(build("shape: {_target_: Square, _args_: [3]}", {{"side", 5}})->area(), 25);
  EXPECT_EQ(headline("shape: {_target_: Square, _args_: [3, 4]}"),
            "c.yaml:1: shape._args_[1]: Square takes at most 1 argument, found 2");
  EXPECT_EQ(headline("shape: {_target_: Square, _args_: [3], side: 4}"),
            "c.yaml:1: shape.side: this is another name for shape._args_[0], which is given too");
  EXPECT_EQ(headline("shape: {_target_: Square, _args_: [13]}"), "c.yaml:1: shape._args_[0]: that is unlucky");
}

TEST_F(Instantiate, TheCallSiteCanChooseTheTarget) {
  EXPECT_EQ(build("shape: {side: 4}", {{"_target_", "half_square"}})->area(), 4);
}

TEST_F(Instantiate, AFunctionCanComputeAPlainValue) {
  EXPECT_EQ(build("shape: {_target_: Square, side: {_target_: root, _args_: [9]}}")->area(), 9);
  EXPECT_EQ(paint("{widths: {_target_: digits}, coats: {_target_: root, side: 16}}").widths, (std::vector{1, 2, 3}));
  EXPECT_EQ(test::error_of([&] { paint("coats: {_target_: root, side: 2}"); }).substr(0, 63),
            "c.yaml:1: coats: expected an integer, found the number 1.414213");
  EXPECT_EQ(headline("shape: {_target_: Square, side: {_target_: Unit}}"),
            "c.yaml:1: shape.side._target_: expected a plain value, but 'Unit' is a shapes::Shape");
}

TEST_F(Instantiate, AFunctionCanOfferABaseOfWhatItReturns) {
  registry.add<Shape>("unit", [] { return std::make_unique<Unit>(); });
  registry.add<Shape>("by_value", [](Square::Options options) { return Square(options); });
  EXPECT_EQ(build("shape: {_target_: unit}")->area(), 1);
  EXPECT_EQ(build("shape: {_target_: by_value, side: 2}")->area(), 4);
}

TEST_F(Instantiate, APartialBuildsItsNestedTargetsOnce) {
  const auto pair = [&](const std::string& more) {
    return std::dynamic_pointer_cast<Pair>(
        build("shape: {_target_: Pair, stack: {_target_: Stack, base: {_target_: Unit}" + more + "}}"));
  };
  const auto partial = pair(", _partial_: true");
  EXPECT_EQ(partial->area(), (1 + 1) + (1 + 2));
  EXPECT_EQ(partial->first->options.base, partial->second->options.base);
  const auto whole = pair("");
  EXPECT_NE(whole->first->options.base, whole->second->options.base);
}

TEST_F(Instantiate, AFactoryWorksWhereNothingNestedIsBuiltAndChecksItsNameAtOnce) {
  EXPECT_EQ(
      build("shape: {_target_: Pair, _recursive_: false, stack: {_target_: Stack, base: {_target_: Unit}}}")->area(),
      5);
  EXPECT_THROW(registry.get<Factory<Shape>>(Config(parse_yaml("_target_: Paint"))), ConfigError);
  EXPECT_FALSE(registry.get<Factory<Shape>>(Config(Value())));
}

TEST_F(Instantiate, ASharedNodeIsOneObjectUntilTheNextJob) {
  const Config config(
      parse_yaml("{u: {_target_: Square, _shared_: true}, alias: '${u}',"
                 " shape: {_target_: Stack, base: '${u}', others: ['${alias}']}}",
                 "c.yaml"));
  const auto own = registry.instantiate<Shape>(config["u"], {{"side", 2}});
  const auto stack = std::dynamic_pointer_cast<Stack>(registry.instantiate<Shape>(config["shape"]));
  EXPECT_EQ(stack->options.base, own);
  EXPECT_EQ(stack->options.others.at(0), own);
  EXPECT_EQ(registry.instantiate<Shape>(config["u"], {{"side", 2}}), own);
  EXPECT_THROW(registry.instantiate<Shape>(config["u"], {{"side", 3}}), ConfigError);
  EXPECT_THROW(registry.instantiate<Paint>(config["u"]), ConfigError);
  Instantiator::of(registry).set_job(nullptr);
  EXPECT_NE(registry.instantiate<Shape>(config["u"]), own);
}

TEST_F(Instantiate, TheCallSiteCanPassAWholeMember) {
  const auto others = std::make_shared<std::vector<std::shared_ptr<Shape>>>(3, std::make_shared<Unit>());
  EXPECT_EQ(build("shape: {_target_: Stack, base: {_target_: Unit}}", {{"others", others}})->area(), 4);
}

TEST_F(Instantiate, OptionsBindToEveryKindOfMember) {
  const Paint got = paint(
      "{wet: true, layers: 255, opacity: 0.1, colour: blue, recipe: a/b, finish: gloss, batch: 7,"
      " mix: {oil: 2}, below: [{coats: 3}], notes: {later: '${absent}'}, brand: '${absent}'}");
  EXPECT_TRUE(got.is_wet);
  EXPECT_EQ(got.coats, 255);
  EXPECT_EQ(got.opacity, 0.1F);
  EXPECT_EQ(got.colour, "blue");
  EXPECT_EQ(got.recipe, "a/b");
  EXPECT_EQ(got.finish, Finish::gloss);
  EXPECT_EQ(got.batch, 7);
  EXPECT_EQ(got.mix.at("oil"), 2);
  EXPECT_EQ(got.below.at(0).coats, 3);
  EXPECT_EQ(got.notes["later"].written(), "${absent}");
}

TEST_F(Instantiate, ANestedStructKeepsTheDefaultsThatItsOwnerGivesIt) {
  EXPECT_EQ(paint("sample: {}").sample.side, 5);
  EXPECT_EQ(paint("sample: {_target_: SquareOptions}").sample.side, 1);
}

TEST_F(Instantiate, LimitsHoldForAFloatAsWrittenAndForEachElement) {
  EXPECT_EQ(paint("opacity: 0.7").opacity, 0.7F);
  EXPECT_EQ(paint("rooms: [attic, hall]").rooms.size(), 2);
  EXPECT_TRUE(test::error_of([&] {
                paint("rooms: [attic, cellar]");
              }).starts_with("c.yaml:1: rooms[1]: expected one of hall, attic"));
}

TEST_F(Instantiate, AFunctionMayGiveNullAndAConstructorMayThrowAnything) {
  registry.add("nothing", [] { return std::optional<int>(); });
  EXPECT_EQ(paint("batch: {_target_: nothing}").batch, std::nullopt);
  EXPECT_EQ(headline("shape: {_target_: Square, side: 14}"),
            "c.yaml:1: shape: cannot build Square: it threw something that is no std::exception");
}

TEST_F(Instantiate, TheOperativeConfigHasEveryArgumentThatWasGot) {
  const Config config(
      parse_yaml("size: 3\n"
                 "square: {_target_: Square, side: '${size}'}\n"
                 "shape: {_target_: Stack, base: '${square}', others: [{_target_: Square}]}\n"
                 "pair: {_target_: Pair, stack: {_target_: Stack, base: {_target_: Unit}}}\n"));
  registry.instantiate<Shape>(config["shape"], {{"named", Map{{"x", Map{{"_target_", "Unit"}}}}}});
  registry.instantiate<Shape>(config["shape"], {{"base", std::make_shared<Unit>()}, {"others", List()}});
  registry.instantiate<Shape>(config["pair"]);
  EXPECT_EQ(Value(Instantiator::of(registry).operative().entries()), parse_yaml(R"(
    square: {_target_: Square, side: 3.0}
    shape:
      _target_: Stack
      base: ${square}
      others: [{_target_: Square, side: 1.0}]
      lid: {side: 0.0}
      named: {x: {_target_: Unit}}
    shape#2: {_target_: Stack, base: '<shapes::Shape from the program>', others: [], lid: {side: 0.0}, named: {}}
    pair.stack: {_target_: Stack, base: {_target_: Unit}, others: [], lid: {side: 1.0}, named: {}}
    pair.stack#2: {_target_: Stack, base: {_target_: Unit}, others: [], lid: {side: 2.0}, named: {}}
    pair: {_target_: Pair, stack: '${pair.stack}'})"));
}

TEST_F(Instantiate, ANameCanBeRegisteredOnlyOnce) {
  EXPECT_THROW((registry.add<Shape, Unit>("geometry.Square")), std::logic_error);
  EXPECT_THROW(registry.add_resolver("oc.env", [](const List&) { return 1; }), std::logic_error);
}

TEST_F(Instantiate, TheCatalogDescribesEachArgument) {
  EXPECT_EQ(Config(Catalog::of(registry)->listing())["Square"].written(),
            parse_yaml("{aliases: [geometry.Square], interface: 'shapes::Shape', help: '',"
                       " arguments: [{name: side, type: {kind: number}, default: 1.0, min: 0.0, help: Length}]}"));
}

}  // namespace
}  // namespace ladon
