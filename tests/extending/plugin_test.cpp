#include <ladon/ladon.h>

#include "tests/extending/shapes_tree.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

class Plugin : public ShapesTree {
 protected:
  void edit_manifest(const std::string& old, const std::string& replacement) const {
    std::string text = folder.read("plugins/shapes.ladon.json");
    ASSERT_TRUE(has(text, old));
    folder.write("plugins/shapes.ladon.json", text.replace(text.find(old), old.size(), replacement));
  }
  void replace_library(const char* name) const {
    fs::copy_file(built / name, plugins / "libshapes.so", fs::copy_options::overwrite_existing);
  }
  void expect_refusal(const std::vector<std::string>& parts) const {
    const RunResult run = ladon({});
    EXPECT_EQ(run.status, 2);
    for (const std::string& part : parts) EXPECT_TRUE(has(run.err, part));
    EXPECT_EQ(ladon({"--cfg", "job"}).status, 0);
    EXPECT_EQ(run_ladon({"--targets"}, options).status, 0);
  }

  std::string library = (plugins / "libshapes.so").string();
  std::string manifest = (plugins / "shapes.ladon.json").string();
};

TEST_F(Plugin, CheckReportsEveryFaultAtOnceAndOpensNothing) {
  configure("shape:\n  _target_: Square\n  sides: 2\nunused:\n  _target_: Paint\n  coats: 300\nrate: ${twice:${lr}}\n");
  const RunResult run = ladon({"--check"});
  EXPECT_EQ(run.status, 2);
  EXPECT_EQ(run.err,
            "error: the config has 3 faults\n\n"
            "conf/config.yaml:3: shape.sides: Square has no argument 'sides'\n"
            "  3 |   sides: 2\n"
            "    |   ^\n"
            "  did you mean 'side'?\n\n"
            "conf/config.yaml:6: unused.coats: expected an integer from 0 to 255, found the integer 300\n"
            "  6 |   coats: 300\n"
            "    |          ^\n\n"
            "conf/config.yaml:7: rate: cannot resolve ${lr}: the config has no key 'lr'\n"
            "  7 | rate: ${twice:${lr}}\n"
            "    |       ^\n"
            "  its keys: shape, unused, rate\n");
  EXPECT_FALSE(folder.has("out"));
}

TEST_F(Plugin, CheckSeesTheConfigAsTheJobWill) {
  configure(
      "shape: {_target_: Square, side: '${oc.env:SHAPES_SIDE}'}\n"
      "frame: {_target_: Stack, lid: {side: '${twice:2}'}}\n"
      "log: ${hydra:runtime.output_dir}/log\n"
      "hydra: {job: {env_set: {SHAPES_SIDE: '3'}}}\n");
  const RunResult check = ladon({"--check"});
  EXPECT_EQ(check.status, 0);
  EXPECT_EQ(check.err, "");
  EXPECT_EQ(ladon({}).out, "area: 13\n");
}

TEST_F(Plugin, CheckCoversEachJobOfASweep) {
  const RunResult run = ladon({"--check", "-m", "shape.side=1,-1,2,x"});
  EXPECT_EQ(run.status, 2);
  EXPECT_TRUE(has(run.err, "expected at least 0, found -1"));
  EXPECT_TRUE(has(run.err, "expected a number, found the string 'x'"));
  EXPECT_FALSE(has(run.err, "shapes was opened"));
}

TEST_F(Plugin, ARunStopsOnlyForACertainFault) {
  const RunResult certain = ladon({"+shape.sides=2"});
  EXPECT_EQ(certain.status, 2);
  EXPECT_FALSE(has(certain.err, "shapes was opened"));
  EXPECT_FALSE(folder.has("out"));

  EXPECT_EQ(ladon({"+unused={_target_:Nothing,a:'${absent}',b:???}"}).out, "area: 1\n");
  EXPECT_EQ(ladon({"+shape.sides=2", "--", "true"}).status, 0);
}

TEST_F(Plugin, ADeclaredArgumentNeedsNoPlus) {
  configure(
      "shape: {_target_: Stack, base: {_target_: Square}, others: [{_target_: Paint, layers: 2, below: [{}]}]}\n");
  const auto shape = [&](const std::string& override) {
    const RunResult run = ladon({override, "--cfg", "job", "--package", "shape"});
    EXPECT_EQ(run.err, "");
    return Config(parse_yaml(run.out));
  };
  EXPECT_EQ(shape("shape.base.side=3").get<int>("base.side"), 3);
  EXPECT_EQ(shape("shape.base={side:3}").get<int>("base.side"), 3);
  EXPECT_EQ(shape("shape.lid.side=4")["lid"].written(), parse_yaml("side: 4"));
  EXPECT_EQ(shape("shape.others.0.below.0.wet=true").get<bool>("others.0.below.0.wet"), true);
  EXPECT_EQ(shape("shape.others.0.coats=5")["others.0"].written(),
            parse_yaml("{_target_: Paint, below: [{}], coats: 5}"));
  EXPECT_EQ(shape("shape.others.0.mix.oil=3")["others.0.mix"].written(), parse_yaml("{oil: 3, chalk: 2.0}"));
  EXPECT_EQ(shape("shape.base._shared_=true").get<bool>("base._shared_"), true);
  EXPECT_EQ(shape("shape.lid._target_=SquareOptions")["lid"].written(), parse_yaml("_target_: SquareOptions"));
  EXPECT_EQ(ladon({"shape.base.sid=3"}).err,
            "error: override 'shape.base.sid=3': shape.base.sid: there is no such key, and no such argument\n"
            "  shape.base.sid=3\n"
            "             ^\n"
            "  did you mean 'side'?\n");
}

TEST_F(Plugin, ADeclaredArgumentNeedsNoPlusInASweepOrOnResuming) {
  EXPECT_EQ(ladon({"-m", "--dry-run", "shape.side=2,3"}).out, "#0 : shape.side=2\n#1 : shape.side=3\n");
  ASSERT_EQ(ladon({}).status, 0);
  EXPECT_EQ(run_ladon({"--resume", "out", "shape.side=${twice:2}"}, options).out, "area: 16\n");
}

TEST_F(Plugin, TheOperativeConfigOutlivesACrash) {
  EXPECT_NE(ladon({"+crash=true"}).status, 0);
  EXPECT_EQ(folder.read("out/operative.yaml"),
            "ladon.app:\n  _target_: Measure\nshape:\n  _target_: Square\n  side: 1.0\n");
}

TEST_F(Plugin, TargetsShowsEachArgument) {
  const RunResult run = run_ladon({"--targets", "Paint"}, options);
  EXPECT_EQ(run.err, "");
  for (const char* line :
       {"Paint (shapes::Paint)\n  A coat of paint\n", "\n  coats: integer = 1, also called layers\n",
        "\n  opacity: number = 0.1, above 0, at most 0.7\n",
        "\n  colour: string = red, only [red, blue]\n      As in ${colour}\n", "\n  finish: matt | gloss = matt\n",
        "\n  below: list of shapes::Paint = []\n      wet: bool",
        "\n  sample: shapes::Square::Options\n      side: number = 5.0",
        "\n  brand\n      No effect: all are the same\n"}) {
    EXPECT_TRUE(has(run.out, line));
  }
  EXPECT_TRUE(
      has(run_ladon({"--targets", "Measure"}, options).out, "  frame: shapes::Shape, optional; it passes base\n"));
  EXPECT_TRUE(has(run_ladon({"--targets", "Pain"}, options).err, "did you mean 'Paint'?"));
}

TEST_F(Plugin, TargetsShowsStandardTypesAndNamedArguments) {
  const std::string kit = run_ladon({"--targets", "Kit"}, options).out;
  for (const char* line :
       {"\n  size: list of 2 x integer = [3, 4], at least 1\n",
        "\n  corner: [number, shapes::Square::Options] = [0.0, {side: 1.0}]\n      shapes::Square::Options\n",
        "\n      shapes::Square::Options\n        side", "\n  tags: set of string = [a, b]\n",
        "\n  weights: map from integer to number = {", "\n  drying: duration = 250ms, at least 0.1s\n",
        " or shapes::Shape or shapes::Paint or null = null\n"}) {
    EXPECT_TRUE(has(kit, line));
  }
  EXPECT_TRUE(has(run_ladon({"--targets", "Frame"}, options).out,
                  "\n  inner: shapes::Shape, required\n  border: number = 0.5, at least 0\n      Its area\n"));
}

TEST_F(Plugin, AnOverrideReachesIntoStandardTypes) {
  configure("shape: {_target_: Frame, inner: {_target_: Square}}\nkit: {_target_: Kit}\n");
  const RunResult shown = ladon({"kit.size.1=9", "kit.corner.1.side=2", "kit.weights.2=5", "kit.drying=2s",
                                 "kit.extra.side=3", "--cfg", "job", "--package", "kit"});
  EXPECT_EQ(parse_yaml(shown.out),
            parse_yaml("{_target_: Kit, size: [3, 9], corner: [0.0, {side: 2}], weights: {'2': 5, '10': 1.0},"
                       " drying: 2s, extra: {side: 3}}"))
      << shown.err;
  EXPECT_TRUE(has(ladon({"kit.drying=100.5ms", "--check"}).err, "expected a multiple of 1ms"));
  EXPECT_TRUE(has(ladon({"shape.inner._target_=half_square", "--check"}).err, "cannot go to a std::unique_ptr"));
  EXPECT_EQ(ladon({"shape.inner.side=2", "shape.border=1"}).out, "area: 5\n");
}

TEST_F(Plugin, ItsConfigsJoinTheTreeAndItsResolverOpensIt) {
  configure("defaults: [{shape: tower}, _self_]\n");
  EXPECT_EQ(ladon({}).out, "area: 4\n");
  EXPECT_EQ(ladon({"--cfg", "job", "--resolve"}).err, "");
  const RunResult run = ladon({"+a=${twice:4}", "--cfg", "job", "--resolve", "--package", "a"});
  EXPECT_EQ(run.out, "8.0\n");
  EXPECT_EQ(run.err, "shapes was opened\n");
  EXPECT_TRUE(has(ladon({"+a=${twise:4}", "--cfg", "job", "--resolve"}).err, "did you mean 'twice'?"));

  EXPECT_TRUE(has(ladon({"+a=${twice:x}", "--cfg", "job", "--resolve"}).err, "cannot take the arguments ['x']"));

  folder.write("conf/shape/tower.yaml", "_target_: Unit\n");
  EXPECT_EQ(ladon({}).out, "area: 1\n");
}

TEST_F(Plugin, CallbacksSeeARunInHydrasOrder) {
  configure(
      "shape: {_target_: Square}\n"
      "hydra: {callbacks: {a: {_target_: Diary, name: a, throws: true}, b: {_target_: Diary, name: b},"
      " python: {_target_: my.Callback}, off: null}}\n");
  const RunResult run = ladon({"shape.side=2"});
  EXPECT_EQ(run.status, 0);
  EXPECT_TRUE(has(run.err, "warning: hydra.callbacks.a: on_job_start failed: out of ink\n"));
  EXPECT_TRUE(has(run.err, "there is no target 'my.Callback', so this callback is not run"));
  EXPECT_EQ(folder.read("events.txt"),
            "a run_start\nb run_start\na job_start ladon\nb job_start ladon\n"
            "b job_end 4.0\na job_end 4.0\nb run_end\na run_end\n");
  EXPECT_EQ(ladon({"hydra.callbacks.b.throws=3"}).status, 2);
}

TEST_F(Plugin, CallbacksSeeASweepAndItsFailures) {
  configure("shape: {_target_: Square}\nhydra: {callbacks: {a: {_target_: Diary, name: a}}}\n");
  EXPECT_EQ(ladon({"-m", "shape.side=99,3"}).status, 1);
  EXPECT_EQ(
      folder.read("events.txt"),
      "a multirun_start\na job_start ladon\na job_end failed\na job_start ladon\na job_end 9.0\na multirun_end\n");
}

TEST_F(Plugin, AManifestOfAnotherAbiIsRefusedUnopened) {
  edit_manifest("ladon ABI ", "ladon ABI 0.");
  expect_refusal({library, "was built for 'ladon ABI 0."});
  EXPECT_EQ(ladon({"--check"}).status, 2);
  EXPECT_TRUE(has(run_ladon({"--targets"}, options).err, "warning: the plugin '" + library));
}

TEST_F(Plugin, ALibraryOfAnotherAbiRegistersNothing) {
  replace_library("libother_abi.so");
  expect_refusal({library, "was built for 'ladon ABI 0'"});
}

TEST_F(Plugin, AMissingDependencyIsNamed) {
  replace_library("libneeds_other.so");
  expect_refusal({library, "libother_abi.so", "LD_LIBRARY_PATH"});
}

TEST_F(Plugin, ALibraryThatWasCutShortIsNotLoaded) {
  fs::resize_file(library, fs::file_size(library) / 4);
  expect_refusal({library, "has been cut short"});
}

TEST_F(Plugin, AMissingLibraryIsNamed) {
  fs::remove(library);
  expect_refusal({manifest, library});
}

TEST_F(Plugin, AManifestWithOtherTargetsIsRefused) {
  edit_manifest("\"Unit\"", "\"One\"");
  expect_refusal({manifest, library, "they differ in their targets"});
}

TEST_F(Plugin, AManifestWithOtherArgumentsIsRefused) {
  edit_manifest("\"min\": 0.0,\n          \"help\": \"Length\"", "\"min\": -1.0,\n\"help\": \"Length\"");
  expect_refusal({manifest, library, "they differ in what 'Square' takes"});
}

TEST_F(Plugin, TwoClaimsToANameStopOnlyWhatNeedsIt) {
  folder.write("plugins/rival.ladon.json",
               to_json(Map{{"format", 1},
                           {"abi", plugin_abi},
                           {"library", "librival.so"},
                           {"resolvers", List{"twice"}},
                           {"targets", Map{{"Square", Map{{"aliases", List()}, {"interface", "shapes::Shape"}}}}}}));
  expect_refusal({"two plugins offer the target 'Square'", manifest, (plugins / "rival.ladon.json").string()});
  EXPECT_TRUE(
      has(ladon({"shape._target_=half_square", "shape.side=${twice:1}"}).err, "two plugins offer the resolver"));
  EXPECT_EQ(ladon({"shape._target_=Unit"}).out, "area: 1\n");
}

TEST_F(Plugin, ADamagedManifestStopsNoOtherPlugin) {
  folder.write("plugins/cut.ladon.json", R"({"format": 1, "lib)");
  folder.write("plugins/new.ladon.json", "{\"format\": 2}");
  EXPECT_EQ(ladon({}).out, "area: 1\n");
  const std::string error = ladon({"shape._target_=Circle"}).err;
  EXPECT_TRUE(has(error, "cut.ladon.json was left out"));
  EXPECT_TRUE(has(error, "a newer ladon wrote this manifest"));
}

TEST(Namm, TheAuthorsRunsPassTheCheck) {
  if (WITH_TORCH == 0 || !shared_dir()) GTEST_SKIP() << "this needs libtorch and ../shared";
  const std::string tree = (*shared_dir() / "conformance/trees/namm").string();
  for (const std::string stage : {"i1", "i2", "i3", "eval"}) {
    for (const char* app : {"ladon.app=namm", "ladon.app=null"}) {
      const RunResult run = run_ladon({"-cp", tree, "-cn", "config", "run@_global_=namm_bam_" + stage, app, "--check"});
      EXPECT_EQ(run.status, 0) << stage << '\n' << run.err;
    }
  }
}

TEST_F(Plugin, ASweepKeepsAPluginsConfigsWhenThePluginMoves) {
  configure("defaults: [shape: tower]\nx: 0\n");
  ASSERT_EQ(ladon({"-m", "x=1", "hydra.sweep.dir=sweep", "--", "false"}).status, 1);
  std::filesystem::rename(plugins, folder.path() / "moved");
  options.env["LADON_PLUGIN_PATH"] = folder.path() / "moved";
  const RunResult resumed = run_ladon({"--resume", "sweep", "--", "true"}, options);
  EXPECT_EQ(resumed.status, 0) << resumed.err;
}

TEST_F(Plugin, CmdShFindsThePluginsInANewShell) {
  ASSERT_EQ(ladon({}).status, 0);
  const RunResult again = run_program({"out/cmd.sh"}, {folder.path()});
  EXPECT_EQ(again.status, 0) << again.err;
}

TEST_F(Plugin, ExplainKnowsATargetsDefaults) {
  EXPECT_EQ(ladon({"--explain", "shape.side"}).out, "shape.side is not set\n  its target's default is 1.0\n");
}

TEST_F(Plugin, AnAppThatIsGivenByNameTakesArguments) {
  EXPECT_TRUE(has(ladon({"+ladon.app.size=2", "--cfg", "ladon"}).out, "  app:\n    _target_: Measure\n    size: 2\n"));
}

}  // namespace
}  // namespace ladon::test
