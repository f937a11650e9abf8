#include "registry/checker.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <ladon/formats.h>

#include "tests/registry/shapes.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

using namespace shapes;
using Lines = std::vector<std::string>;

class Check : public testing::Test {
 protected:
  Check() {
    add_shapes(registry);
    uses.builds<Shape>("shape");
  }

  std::vector<Fault> faults(const std::string& text) {
    const Config config(parse_yaml(text, "c.yaml"));
    Checker checker(Catalog::of(registry));
    checker.check_uses(config, uses.all());
    checker.check_rest(config);
    return checker.faults();
  }
  /// The key of each fault, with a '!' before a certain one.
  Lines keys(const std::string& text) {
    Lines keys;
    for (const Fault& fault : faults(text)) keys.push_back((fault.is_certain ? "!" : "") + fault.diagnostic.key);
    return keys;
  }

  Registry registry;
  Uses uses;
};

TEST_F(Check, SaysExactlyWhatBuildingWould) {
  uses.builds<Paint>("paint");
  const auto compare = [&](const std::string& shape, const std::string& paint) {
    const std::string text = "shape: " + shape + "\npaint: {_target_: Paint, " + paint + "}\n";
    const Config config(parse_yaml(text, "c.yaml"));
    const std::string built = test::error_of([&] {
      registry.instantiate<Shape>(config["shape"]);
      registry.instantiate<Paint>(config["paint"]);
    });
    const std::vector<Fault> found = faults(text);
    ASSERT_EQ(found.size(), 1) << text;
    EXPECT_EQ(found[0].diagnostic.str(), built);
    EXPECT_TRUE(found[0].is_certain) << text;
  };
  for (const char* shape : {"3",
                            "{side: 1}",
                            "{_target_: Sqare}",
                            "{_target_: Paint}",
                            "{_target_: root}",
                            "{_target_: Square, sid: 1}",
                            "{_target_: Square, side: -1}",
                            "{_target_: Square, side: .nan}",
                            "{_target_: Square, side: '2'}",
                            "{_target_: Square, side: '???'}",
                            "{_target_: Square, side: '${absent}'}",
                            "{_target_: Square, _args_: [1, 2]}",
                            "{_target_: Square, _args_: 1}",
                            "{_target_: Square, side: {_target_: Unit}}",
                            "{_target_: Unit, _partial_: true}",
                            "{_target_: Unit, _convert_: some}",
                            "{_target_: Unit, _shard_: true}",
                            "{_target_: Unit, _shared_: 1}",
                            "{_target_: Stack}",
                            "{_target_: Stack, base: null}",
                            "{_target_: Stack, bse: {_target_: Unit}}",
                            "{_target_: Stack, base: {_target_: Unit}, _recursive_: false}",
                            "{_target_: Stack, base: {_target_: Unit}, lid: {sides: 1}}",
                            "{_target_: Stack, base: {_target_: Unit}, named: {a: {_target_: Square, side: x}}}",
                            "{_target_: Pair, stack: {_target_: Paint}}",
                            "{_target_: Pair, stack: {_target_: Stack, _partial_: true, _shared_: true}}"}) {
    compare(shape, "");
  }
  for (const char* paint : {"wet: 1",
                            "coats: 256",
                            "coats: -1",
                            "coats: 1.5",
                            "coats: 1, layers: 2",
                            "opacity: 0",
                            "opacity: 1e39",
                            "colour: blu",
                            "colour: 1.0",
                            "recipe: []",
                            "finish: glos",
                            "batch: 0",
                            "widths: [1, 10]",
                            "widths: 1",
                            "widths: [a]",
                            "mix: {oil: -1}",
                            "mix: []",
                            "below: [{below: [{coats: x}]}]",
                            "lead: true",
                            "rooms: [hall, cellar]",
                            "label: {a: '${absent}'}",
                            "sample: {_shared_: true}"}) {
    compare("{_target_: Unit}", paint);
  }
}

TEST_F(Check, PassesWhatBuilds) {
  uses.builds<Paint>("paint");
  const auto compare = [&](const std::string& shape, const std::string& paint) {
    const std::string text = "shape: " + shape + "\npaint: {_target_: Paint, " + paint + "}\nunit: {_target_: Unit}\n";
    const Config config(parse_yaml(text));
    EXPECT_NE(registry.instantiate<Shape>(config["shape"]), nullptr);
    EXPECT_NE(registry.instantiate<Paint>(config["paint"]), nullptr);
    EXPECT_EQ(keys(text), Lines()) << text;
  };
  for (const char* shape :
       {"${unit}", "{_target_: Stack, base: '${unit}', others: ['${unit}', null], lid: {_target_: SquareOptions}}",
        R"({_target_: Square, side: {_target_: root, _args_: ['${oc.env:LADON_UNSET,"4"}']}})",
        "{_target_: Pair, stack: {_target_: Stack, _partial_: true, base: '${unit}', lid: '???'}}",
        "{_target_: Pair, _recursive_: false, _convert_: all, stack: {_target_: Stack, base: '${unit}'}}"}) {
    compare(shape, "");
  }
  for (const char* paint :
       {"opacity: 0.7", "batch: null", "batch: 1e3", "brand: '${absent}'", "lead: false", "rooms: [hall]",
        "notes: {a: {_target_: torch.nn.Linear}}", "label: {_target_: torch.nn.Linear}", "widths: {_target_: digits}",
        "recipe: 7", "mix: {1: 2}"}) {
    compare("${unit}", paint);
  }
}

TEST_F(Check, ASharedNodeGetsWhatAnyUsePasses) {
  uses.builds<Shape>("stack").passing({"base"});
  EXPECT_EQ(keys("{shape: {_target_: Stack, base: '${stack}'}, stack: {_target_: Stack, _shared_: true}}"), Lines());
  EXPECT_EQ(keys("{shape: {_target_: Stack, base: '${stack}'}, stack: {_target_: Stack}}"), Lines{"!stack"});
}

TEST_F(Check, AFactoryThatTheAppDeclaresIsCertainToBeCalled) {
  uses.reads<Factory<Shape>>("later");
  uses.reads<std::optional<int>>("count");
  EXPECT_EQ(keys("{shape: {_target_: Unit}, later: {_target_: Stack, lids: 1}}"), Lines{"!later.lids"});
}

TEST_F(Check, ReportsEveryFaultAndKnowsWhichAreCertain) {
  EXPECT_EQ(keys("shape:\n"
                 "  _target_: Stack\n"
                 "  extra: 1\n"
                 "  base: {_target_: Square, side: -1}\n"
                 "  others: [{_target_: Nothing}, {_target_: Stack}]\n"
                 "unused: {_target_: Square, sides: 2}\n"
                 "name: ${absent}\n"
                 "later: ???\n"),
            (Lines{"!shape.extra", "!shape.base.side", "!shape.others[0]._target_", "!shape.others[1]", "unused.sides",
                   "name", "later"}));
}

TEST_F(Check, OneMistakeIsOneFaultHoweverOftenItIsUsed) {
  EXPECT_EQ(keys("shape: {_target_: Stack, base: '${a}', others: ['${a}', {_target_: Square, side: '${size}'}]}\n"
                 "a: {_target_: Square, side: '${size}'}\n"
                 "size: -1\n"),
            Lines{"!size"});
  EXPECT_EQ(faults("{shape: {_target_: Square, side: '${size}'}, twice: '${size}', size: '???'}").size(), 1);
}

TEST_F(Check, WhatTheAppPassesIsNeitherMissingNorRead) {
  uses.builds<Shape>("stack").passing({"base", "lid"});
  EXPECT_EQ(keys("{shape: {_target_: Unit}, stack: {_target_: Stack, lid: {_target_: Nothing, a: '${absent}'}}}"),
            Lines());
  EXPECT_EQ(keys("{shape: {_target_: Unit}, stack: {_target_: Unit}}"), (Lines{"!stack", "!stack"}));
}

TEST_F(Check, ADeclaredKeyMustBeThereUnlessItIsOptional) {
  uses.builds<Shape>("spare").optional();
  uses.reads<int>("count");
  EXPECT_EQ(keys("{shape: null, spare: null, count: x}"), (Lines{"!shape", "!count"}));
  EXPECT_EQ(keys("{shape: {_target_: Unit}, spare: {_target_: Paint}, count: 1}"), Lines{"spare._target_"});
  EXPECT_EQ(faults("{count: 1}").size(), 1);
}

TEST_F(Check, ANodeThatCodeBuildsLaterMayLackArguments) {
  EXPECT_EQ(keys("{a: {_target_: Stack}, b: {_target_: Pair, stack: '${a}'}, shape: {_target_: Unit}}"), Lines());
  EXPECT_EQ(keys("{a: {_target_: Paint, notes: {b: {_target_: Stack}}}, shape: {_target_: Unit}}"), Lines());
  EXPECT_EQ(keys("{a: {_target_: Stack, _partial_: true}, shape: {_target_: Unit}}"), Lines());
  EXPECT_EQ(keys("shape: {_target_: Pair, stack: {_target_: Stack, lids: 1}}"), Lines{"shape.stack.lids"});
}

TEST_F(Check, ACycleIsFoundAndAWideWebOfReferencesEnds) {
  EXPECT_EQ(keys("{shape: {_target_: Stack, base: '${a}'}, a: {_target_: Stack, base: '${shape}'}}"), Lines{"!a.base"});
  std::string web = "shape: ${n0}\nn60: {_target_: Unit}\n";
  for (int i = 0; i < 60; ++i) {
    web += fmt::format("n{0}: {{_target_: Stack, base: '${{n{1}}}', others: ['${{n{1}}}']}}\n", i, i + 1);
  }
  EXPECT_EQ(keys(web), Lines());
}

TEST_F(Check, ASignatureSurvivesItsManifest) {
  for (const Signature* signature : Catalog::of(registry)->signatures()) {
    const Value stored = parse_json(to_json(signature->write()));
    EXPECT_EQ(Signature::read(signature->names[0], as_data(stored)).write(), stored);
  }
}

}  // namespace
}  // namespace ladon
