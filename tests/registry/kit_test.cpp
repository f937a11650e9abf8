#include "tests/registry/kit.h"

#include <gtest/gtest.h>

#include <ladon/formats.h>

#include "registry/checker.h"
#include "registry/instantiator.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

using namespace shapes;
using namespace std::chrono_literals;

struct Tray {
  std::unique_ptr<Shape> on;
  int slots = 0;
};
void describe(Fields& field, Tray& tray) {
  tray.slots = 3;
  field("on", tray.on);
  field("slots", tray.slots);
}

struct Shelf {
  Tray tray;
};
LADON_DESCRIBE(Shelf, tray);

class KitTest : public testing::Test {
 protected:
  KitTest() {
    add_shapes(registry);
    add_kit(registry);
  }

  static Config node(const std::string& text) { return Config(parse_yaml("it: " + text, "c.yaml"))["it"]; }
  template <class T>
  T build(const std::string& text) {
    return registry.get<T>(node(text));
  }
  template <class T>
  std::vector<Fault> check(const std::string& text) {
    Uses uses;
    uses.reads<T>("it");
    Checker checker(Catalog::of(registry));
    checker.check_uses(Config(parse_yaml("it: " + text, "c.yaml")), uses.all());
    return checker.faults();
  }
  /// Building must fail with an error that starts with `start`, and checking must give that same error alone.
  template <class T>
  void expect_fault(const std::string& text, const std::string& start) {
    const std::string built = test::error_of([&] { build<T>(text); });
    EXPECT_TRUE(built.starts_with("c.yaml:1: " + start)) << built;
    const std::vector<Fault> faults = check<T>(text);
    ASSERT_EQ(faults.size(), 1) << text;
    EXPECT_EQ(faults[0].diagnostic.str(), built);
  }
  Value operative() { return Instantiator::of(registry).operative().entries(); }

  Registry registry;
};

TEST_F(KitTest, CheckingAndBuildingGiveTheSameErrors) {
  for (const auto& [text, start] : std::vector<std::pair<std::string, std::string>>{
           {"size: [1]", "it.size: expected a list of 2 elements, found 1"},
           {"size: [1, 0]", "it.size[1]: expected at least 1, found 0"},
           {"corner: [1, {side: -1}]", "it.corner[1].side: expected at least 0"},
           {"corner: {}", "it.corner: expected a list, found a map"},
           {"tags: [a, b, a]", "it.tags[2]: the set has this element already"},
           {"tags: [a, 1.5]", "it.tags[1]: expected a string"},
           {"weights: {a: 1}", "it.weights.a: expected an integer as the key"},
           {"weights: {-1: 1}", "it.weights.-1: expected a key from 0 to 255"},
           {"weights: {1: 1, '1': 2}", "it.weights.1: the key 1 is given twice"},
           {"weights: {1: a}", "it.weights.1: expected a number"},
           {"drying: 250", "it.drying: expected a duration"},
           {"drying: 100.5ms", "it.drying: expected a multiple of 1ms"},
           {"drying: 0.05s", "it.drying: expected at least 0.1s, found 50ms"},
           {"drying: 1e30h", "it.drying: expected a duration from"},
           {"patience: soon", "it.patience: expected a duration"},
           {"extra: many", "it.extra: expected integer or list of integer or shapes::Square::Options or"},
           {"extra: [1, a]", "it.extra[1]: expected an integer"},
           {"extra: {sid: 1}", "it.extra: expected integer or"},
           {"extra: {_target_: Kit}", "it.extra: expected integer or"},
           {"extra: {_target_: Sqare}", "it.extra._target_: there is no target 'Sqare'"},
           {"extra: {_target_: Square, side: -1}", "it.extra.side: expected at least 0"}}) {
    expect_fault<Kit>("{" + text + "}", start);
  }
}

TEST_F(KitTest, CheckingReportsEveryBadKeyAndRepeat) {
  EXPECT_EQ(check<Kit>("{tags: [a, a, b, b], weights: {x: 1, 300: 1, 1: y}}").size(), 5);
}

TEST_F(KitTest, AVariantChoosesByTheInterfaceOfATarget) {
  for (const auto& [text, index] : std::vector<std::pair<std::string, std::size_t>>{{"null", 0},
                                                                                    {"{_target_: root, side: 4}", 1},
                                                                                    {"{_target_: digits}", 2},
                                                                                    {"{side: 2}", 3},
                                                                                    {"{_target_: SquareOptions}", 3},
                                                                                    {"{_target_: Unit}", 4},
                                                                                    {"{_target_: Paint}", 5}}) {
    EXPECT_EQ(build<Kit>("{extra: " + text + "}").extra.index(), index) << text;
    EXPECT_TRUE(check<Kit>("{extra: " + text + "}").empty()) << text;
  }
  using NowOrLater = std::variant<Factory<Shape>, std::unique_ptr<Shape>, Config>;
  EXPECT_EQ(build<NowOrLater>("{_target_: Unit, _partial_: true}").index(), 0);
  EXPECT_EQ(build<NowOrLater>("{_target_: Unit}").index(), 1);
  EXPECT_EQ(build<NowOrLater>("{_target_: torch.nn.Linear}").index(), 2);
}

TEST_F(KitTest, AFunctionGivesADurationOrAPairAsAPlainValueOnlyWhenAsked) {
  registry.add<Value>("minute", [] { return 60s; });
  registry.add("pair", [] { return std::pair(1, 2); });
  EXPECT_EQ(build<Kit>("{drying: {_target_: minute}}").drying, 1min);
  EXPECT_EQ((registry.instantiate<std::pair<int, int>>(node("{_target_: pair}"))->second), 2);
}

TEST_F(KitTest, TheOperativeConfigIsInAFixedOrder) {
  registry.instantiate<Kit>(node("{_target_: Kit, patience: 1.5min, extra: {_target_: Unit}}"));
  EXPECT_EQ(to_inline_yaml(operative()),
            "{it: {_target_: Kit, size: [3, 4], corner: [0.0, {side: 1.0}], tags: [a, b], weights: {2: 1.0, 10: 1.0},"
            " drying: 250ms, patience: 90s, extra: {_target_: Unit}}}");
}

TEST_F(KitTest, EachKindSurvivesAManifest) {
  for (const char* name : {"Kit", "Frame", "half_square"}) {
    const Signature& signature = *Catalog::of(registry)->find(name);
    const Value stored = parse_json(to_json(signature.write(Signature::Defaults::left_out)));
    EXPECT_EQ(Signature::read(name, as_data(stored)).write(Signature::Defaults::left_out), stored);
  }
  EXPECT_EQ(Config(Catalog::of(registry)->listing())["Kit.arguments.4.type"].written(),
            parse_yaml("{kind: duration, tick: [1, 1000], element: {kind: integer}}"));
}

TEST_F(KitTest, AUniquePointerOwnsItsObjectAlone) {
  struct Counted : Unit {
    explicit Counted(int& count) : alive(++count) {}
    ~Counted() override { --alive; }
    int& alive;
  };
  int alive = 0;
  registry.add<Shape>("Counted", [&] { return std::make_unique<Counted>(alive); });
  auto all = build<std::vector<std::unique_ptr<const Shape>>>("[{_target_: Counted}, null, '${it.0}']");
  EXPECT_EQ(all.at(1), nullptr);
  EXPECT_EQ(alive, 2);
  all.clear();
  EXPECT_EQ(alive, 0);
  EXPECT_THROW(build<std::shared_ptr<Shape>>("{_target_: Frame, inner: {_target_: Counted}, parts: {all: [3]}}"),
               ConfigError);
  EXPECT_EQ(alive, 0);
}

TEST_F(KitTest, AUniquePointerRefusesAnObjectThatIsShared) {
  struct Base {};
  struct Derived : Base {};
  registry.add<Base, Derived>("NoVirtualDestructor");
  const std::string cannot = "it._target_: this target's object cannot go to a std::unique_ptr";
  expect_fault<std::unique_ptr<Base>>("{_target_: NoVirtualDestructor}", cannot);
  expect_fault<std::unique_ptr<Shape>>("{_target_: half_square}", cannot);
  expect_fault<std::unique_ptr<Shape>>("{_target_: Unit, _shared_: true}", "it._shared_: a shared object cannot go");
  expect_fault<Parts>("{_target_: Parts, _shared_: true}", "it._shared_: a shared object cannot go");
  expect_fault<std::unique_ptr<Shape>>("{_target_: Frame, inner: {_target_: Unit}, _recursive_: false}",
                                       "it.inner: this argument takes a built object");
  EXPECT_TRUE(test::error_of([&] {
                registry.instantiate<Shape>(node("{_target_: Frame}"), {{"inner", std::make_shared<Unit>()}});
              }).starts_with("c.yaml:1: it: the argument 'inner', which the program passes: this argument owns"));
}

TEST_F(KitTest, NamedArgumentsWorkAsFieldsDo) {
  EXPECT_EQ(build<std::unique_ptr<Shape>>("{_target_: Frame, _args_: [{_target_: Unit}, 2]}")->area(), 3);
  expect_fault<std::shared_ptr<Shape>>("{_target_: Frame}", "it: Frame needs the argument 'inner'");
  expect_fault<std::shared_ptr<Shape>>("{_target_: Frame, inner: {_target_: Unit}, border: -1}",
                                       "it.border: expected at least 0, found -1");
}

TEST_F(KitTest, TheOperativeConfigShowsUniqueObjects) {
  build<std::shared_ptr<Shape>>(
      "{_target_: Frame, inner: {_target_: Square}, parts: {_target_: Parts, all: [{_target_: Unit}, null]}}");
  EXPECT_EQ(operative(), parse_yaml("it: {_target_: Frame, inner: {_target_: Square, side: 1.0}, border: 0.5,"
                                    " parts: {all: [{_target_: Unit}, null]}}"));
}

TEST_F(KitTest, ADefaultThatDescribeSetsDoesNotReplaceTheValueInAStructThatCannotBeCopied) {
  registry.add<Shelf>("Shelf");
  EXPECT_EQ(build<std::shared_ptr<Shelf>>("{_target_: Shelf, tray: {slots: 7}}")->tray.slots, 7);
  EXPECT_EQ(operative(), parse_yaml("it: {_target_: Shelf, tray: {'on': null, slots: 7}}"));
}

TEST_F(KitTest, APartialBuildsAUniqueObjectAtEachCall) {
  const auto make = build<Factory<Shape>>("{_target_: Frame, _partial_: true, inner: {_target_: Unit}}");
  const auto first = std::dynamic_pointer_cast<Frame>(make());
  const auto second = std::dynamic_pointer_cast<Frame>(make({{"border", 4}}));
  EXPECT_NE(first->inner, second->inner);
  EXPECT_EQ(first->area() + second->area(), 1.5 + 5);
}

TEST_F(KitTest, AnotherLibrarysClassNeedsNoInterface) {
  struct Aggregate {
    std::string name;
    std::vector<int> sizes;
  };
  registry.add<std::runtime_error>("Error", arg("what", "it broke"));
  registry.add<std::vector<double>>("Filled", arg<std::size_t>("count"), arg("value", 0.5));
  registry.add<Aggregate>("Aggregate", arg<std::string>("name", "a").alias("title"),
                          arg<std::vector<int>>("sizes", {1, 2}));
  EXPECT_STREQ(registry.instantiate<std::runtime_error>(node("{_target_: Error}"))->what(), "it broke");
  EXPECT_EQ(*registry.instantiate<std::vector<double>>(node("{_target_: Filled, count: 2}")), (std::vector{0.5, 0.5}));
  for (int use = 0; use < 2; ++use) {
    const auto aggregate = registry.instantiate<Aggregate>(node("{_target_: Aggregate, title: b}"));
    EXPECT_EQ(aggregate->name, "b");
    EXPECT_EQ(aggregate->sizes, (std::vector{1, 2}));
  }
}

}  // namespace
}  // namespace ladon
