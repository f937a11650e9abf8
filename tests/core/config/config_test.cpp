#include <atomic>
#include <cstdlib>
#include <thread>

#include <gtest/gtest.h>

#include <ladon/fields.h>
#include <ladon/formats.h>

#include "tests/support/support.h"

namespace ladon {
namespace {

using test::error_of;

Config read(const std::string& text, Resolvers resolvers = {}) {
  return Config(parse_yaml(text, "c.yaml"), std::move(resolvers));
}

enum class Mode : std::uint8_t { fast, exact };

void describe(Choices<Mode>& choice) {
  choice("fast", Mode::fast);
  choice("exact", Mode::exact);
}

struct Optimizer {
  std::string name;
  double rate = 0.1;
  Mode mode = Mode::fast;
  std::optional<int> warmup;
};

void describe(Fields& field, Optimizer& optimizer) {
  field("name", optimizer.name).required().choices({"adam", "sgd"}).help("The update rule");
  field("rate", optimizer.rate).alias("lr").min(0).max(1);
  field("mode", optimizer.mode);
  field("warmup", optimizer.warmup).min(1);
  field.idle("verbose", "nothing is printed");
  field.only("nesterov", {false}, "Nesterov momentum is not supported");
  field.check([&] {
    if (optimizer.name == "sgd" && optimizer.warmup) throw ArgumentError("warmup", "sgd has no warm-up");
  });
}

std::string optimizer_error(const std::string& text) {
  return error_of([&] { read(text).as<Optimizer>(); });
}

TEST(Value, CopiesAreIndependent) {
  const Value original = Map{{"list", List{1}}};
  Value copy = original;
  copy.edit_map().find("list")->edit_list().emplace_back(2);
  EXPECT_EQ(original, (Map{{"list", List{1}}}));
  copy = *copy.map().find("list");
  EXPECT_EQ(copy, (List{1, 2}));
}

TEST(Map, KeepsOrderThroughGrowthAndErasure) {
  Map map;
  for (int i = 100; i > 0; --i) map.set(i, -i);
  EXPECT_TRUE(map.erase(100));
  map.set(50.0, "same key");
  EXPECT_EQ(map.size(), 99);
  EXPECT_EQ(map.begin()->key, 99);
  EXPECT_EQ(*map.find(50), "same key");
  EXPECT_EQ(*map.find(true), -1);
  EXPECT_EQ(map.find("50"), nullptr);
}

TEST(Get, ReadsScalarsAndContainers) {
  const Config config =
      read("{n: 1e6, r: 2, path: a/b, l: [1, '${n}'], m: {x: [true]}, none: null, mode: exact, 7: seven}");
  EXPECT_EQ(config.get<int>("n"), 1'000'000);
  EXPECT_EQ(config.get<float>("r"), 2.0F);
  EXPECT_EQ(config.get<std::filesystem::path>("path").filename(), "b");
  EXPECT_EQ(config.get<std::vector<long>>("l"), (std::vector<long>{1, 1'000'000}));
  EXPECT_EQ(config.get<long>("l[0]"), 1);
  EXPECT_EQ((config.get<std::map<std::string, std::vector<bool>>>("m").at("x")), std::vector{true});
  EXPECT_EQ(config.get<std::optional<int>>("none"), std::nullopt);
  EXPECT_EQ(config.get<Mode>("mode"), Mode::exact);
  EXPECT_EQ(config.get<std::string>("7"), "seven");
}

TEST(Get, FallsBackOnlyForWhatIsNotThere) {
  const Config config = read("{none: null, later: '???', word: x}");
  EXPECT_EQ(config.get("absent.too", 1) + config.get("none", 2) + config.get("later", 4), 7);
  EXPECT_THROW(config.get("word", 1), ConfigError);
}

TEST(Get, ReadsNumbersFromTheEnvironmentButNotFromQuotes) {
  setenv("LADON_TEST_WORKERS", "8", 1);
  const Config config = read("env: ${oc.env:LADON_TEST_WORKERS}\nquoted: '8'\n");
  EXPECT_EQ(config.get<int>("env"), 8);
  EXPECT_EQ(error_of([&] { config.get<int>("quoted"); }),
            "c.yaml:2: quoted: expected an integer, found the string '8'\n"
            "  2 | quoted: '8'\n"
            "    |         ^\n"
            "  remove its quotes");
}

TEST(Get, ErrorsPointAtWhereTheValueWasWritten) {
  const Config config = read("size: 300\nmodel:\n  width: ${size}\n  depth: ???\n");
  EXPECT_EQ(error_of([&] { config.get<std::uint8_t>("model.width"); }),
            "c.yaml:1: size: expected an integer from 0 to 255, found the integer 300\n"
            "  1 | size: 300\n"
            "    |       ^\n"
            "  used as model.width (c.yaml:3)");
  EXPECT_EQ(error_of([&] { config.get<int>("model.widht"); }),
            "c.yaml:2: 'model' has no key 'widht'\n"
            "  2 | model:\n"
            "  did you mean 'width'?");
  EXPECT_EQ(error_of([&] { config.get<int>("model.depth"); }),
            "c.yaml:4: model.depth: this has no value yet (???)\n"
            "  4 |   depth: ???\n"
            "    |          ^\n"
            "  give it one, as in model.depth=VALUE");
}

TEST(Config, IteratesInOrderAndResolvesWhereEachNodeStands) {
  const Config config =
      read("{tasks: {b: {n: 1, twice: '${.n}${.n}'}, a: '${other}'}, other: {n: 2, twice: '${.n}${.n}'}}");
  std::string seen;
  for (const auto& [name, task] : config["tasks"].items()) seen += name + task.get<std::string>("twice");
  EXPECT_EQ(seen, "b11a22");
}

TEST(Fields, ReadAStructWithItsDefaults) {
  const auto optimizer = read("{name: adam, lr: 0.5, verbose: '${never.read}', nesterov: false}").as<Optimizer>();
  EXPECT_EQ(optimizer.name, "adam");
  EXPECT_EQ(optimizer.rate, 0.5);
  EXPECT_EQ(optimizer.mode, Mode::fast);
  EXPECT_EQ(optimizer.warmup, std::nullopt);
}

TEST(Fields, RefuseWhatDoesNotFit) {
  const auto first_line = [](const std::string& text) {
    return optimizer_error(text).substr(0, optimizer_error(text).find('\n'));
  };
  EXPECT_EQ(optimizer_error("name: adam\nrat: 1\n"),
            "c.yaml:2: rat: ladon::Optimizer has no argument 'rat'\n"
            "  2 | rat: 1\n"
            "    | ^\n"
            "  did you mean 'rate'?");
  EXPECT_EQ(optimizer_error("name: adam\nmode: exakt\n"),
            "c.yaml:2: mode: expected one of fast, exact, found the string 'exakt'\n"
            "  2 | mode: exakt\n"
            "    |       ^\n"
            "  did you mean 'exact'?");
  EXPECT_EQ(optimizer_error("name: adam\nnesterov: true\n"),
            "c.yaml:2: nesterov: expected false, found true\n"
            "  2 | nesterov: true\n"
            "    |           ^\n"
            "  Nesterov momentum is not supported");
  EXPECT_EQ(first_line("rate: 1"), "c.yaml:1: ladon::Optimizer needs the argument 'name'");
  EXPECT_EQ(first_line("name: null"), "c.yaml:1: name: this is required, and cannot be null");
  EXPECT_EQ(first_line("name: lion"), "c.yaml:1: name: expected one of adam, sgd, found the string 'lion'");
  EXPECT_EQ(first_line("name: adam\nrate: 2"), "c.yaml:2: rate: expected at most 1, found 2.0");
  EXPECT_EQ(first_line("name: adam\nrate: .nan"), "c.yaml:2: rate: expected at least 0, found .nan");
  EXPECT_EQ(first_line("name: adam\nrate: 1\nlr: 1"),
            "c.yaml:3: lr: this is another name for rate, which is given too");
  EXPECT_EQ(first_line("name: sgd\nwarmup: 5"), "c.yaml:2: warmup: sgd has no warm-up");
}

TEST(Edit, ChangesOneConfigAndNoOther) {
  const Config original = read("{a: {x: 1, y: 2}, sum: '${a.x}+${a.y}', l: [1, 2]}");
  Config edited = original;
  edited.set("a.x", 5);
  edited.set("new.deep", true);
  edited.erase("l.0");
  EXPECT_EQ(edited.resolved(), parse_yaml("{a: {x: 5, y: 2}, sum: '5+2', l: [2], new: {deep: true}}"));
  EXPECT_EQ(original.get<std::string>("sum"), "1+2");

  Config part = original["a"];
  part.set("z", "${sum}");
  EXPECT_EQ(part.get<std::string>("z"), "1+2");
  EXPECT_FALSE(original.contains("a.z"));
}

TEST(Edit, MergesMapsAndReplacesTheRest) {
  Config config = read("{m: {a: 1, b: 2}, l: [1, 2], kept: 1, gone: {a: 1, b: 2}, fresh: {a: 1}}");
  config.merge(
      read("{m: {b: 3}, l: [9], kept: '???', gone: {_delete_: [a]}, fresh: {_replace_: true, z: 0}, data: {_delete_: "
           "true}}"));
  EXPECT_EQ(config.written(),
            parse_yaml("{m: {a: 1, b: 3}, l: [9], kept: 1, gone: {b: 2}, fresh: {z: 0}, data: {_delete_: true}}"));
}

TEST(Edit, StructModeKeepsTheKeysAndAFailedEditChangesNothing) {
  Config config = read("{rate: 1, size: 2}");
  config.set_struct(true);
  EXPECT_EQ(error_of([&] { config.merge(Config(Map{{"size", 3}, {"rat", 4}})); }),
            "rat: there is no such key\n  did you mean 'rate'?");
  EXPECT_THROW(config.erase("size"), ConfigError);
  EXPECT_EQ(config.get<int>("size"), 2);
  config.set_struct(false);
  config.erase("size");
  EXPECT_FALSE(config.contains("size"));
}

TEST(Edit, AReadOnlyConfigRefusesEveryEdit) {
  Config config(Map{{"a", Map{{"b", 1}}}});
  config.set_read_only(true);
  Config part = config["a"];
  EXPECT_EQ(error_of([&] { part.set("b", 2); }), "a.b: the config is read-only");
  EXPECT_THROW(config.erase("a"), ConfigError);
  EXPECT_THROW(config.merge(Config()), ConfigError);
}

TEST(Interpolation, CallsAProgramsOwnResolvers) {
  const Resolvers resolvers = {
      {"sum", [](const List& terms) -> Value { return terms.at(0).number() + terms.at(1).list().at(0).number(); }},
      {"broken", [](const List&) -> Value { throw std::runtime_error("no luck"); }}};
  const Config config = read("a: ${sum:1,${l}}\nl: ['${n}']\nn: 2\nb: ${broken:}\nc: ${sun:1}\n", resolvers);
  EXPECT_EQ(config.get<double>("a"), 3);
  EXPECT_EQ(error_of([&] { config.get<int>("b"); }),
            "c.yaml:4: b: the resolver 'broken' failed: no luck\n  4 | b: ${broken:}\n    |    ^");
  EXPECT_EQ(error_of([&] { config.get<int>("c"); }),
            "c.yaml:5: c: there is no resolver 'sun'\n  5 | c: ${sun:1}\n    |    ^\n  did you mean 'sum'?");
}

TEST(Interpolation, ACycleShowsItsPath) {
  EXPECT_EQ(error_of([] { read("a: ${b.c}\nb:\n  c: x${d}\nd: ${a}\n").get<int>("a"); }),
            "c.yaml:4: d: the interpolations form a cycle: a -> b.c -> d -> a\n  4 | d: ${a}\n    |    ^");
  EXPECT_EQ(error_of([] { read("a: {x: '${b}'}\nb: {y: '${a}'}\n").resolved(); }),
            "c.yaml:2: b.y: the interpolations form a cycle: a -> a.x -> b -> b.y -> a\n  2 | b: {y: '${a}'}\n    |    "
            "    ^");
}

TEST(Interpolation, ABadReferenceNamesWhatNeededIt) {
  EXPECT_EQ(
      error_of([] { read("optim: {rate: 1}\nname: run-${optim.rat}\ndir: out/${name}\n").get<std::string>("dir"); }),
      "c.yaml:2: name: cannot resolve ${optim.rat}: 'optim' has no key 'rat'\n"
      "  2 | name: run-${optim.rat}\n"
      "    |       ^\n"
      "  did you mean 'rate'?\n"
      "  needed by dir (c.yaml:3)");
}

TEST(Interpolation, EscapedAndComputedTextIsNotResolvedAgain) {
  setenv("LADON_TEST_TEXT", "${secret}", 1);
  EXPECT_EQ(read("{secret: 1, a: '\\${secret}', b: '${a}', c: '${oc.env:LADON_TEST_TEXT}', d: 'x${c}'}").resolved(),
            (Map{{"secret", 1}, {"a", "${secret}"}, {"b", "${secret}"}, {"c", "${secret}"}, {"d", "x${secret}"}}));
}

TEST(Config, MayBeReadFromManyThreads) {
  const Config config = read("{n: 3, m: {a: '${n}', b: '${eval:\"${.a} * 2\"}'}, r: '${m}', t: '${now:%f}'}");
  const Value expected = config.resolved();
  std::atomic<int> agreed = 0;
  {
    std::vector<std::jthread> readers(8);
    for (std::jthread& reader : readers) {
      reader = std::jthread([&] {
        for (int i = 0; i < 100; ++i) agreed += config.get<int>("r.b") == 6 && config.resolved() == expected ? 1 : 0;
      });
    }
  }
  EXPECT_EQ(agreed, 800);
}

}  // namespace
}  // namespace ladon
