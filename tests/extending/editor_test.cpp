// What helps while a config or a command is being written: the JSON Schema and completion.

#include <ladon/files.h>

#include "tests/extending/shapes_tree.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

class Schema : public ShapesTree {
 protected:
  void SetUp() override {
    if (!reference_python()) GTEST_SKIP() << "this needs the validator of scripts/test --reference";
    const RunResult run = run_ladon({"--schema"}, options);
    ASSERT_EQ(run.err, "");
    command = {reference_python()->string(), (source_dir() / "tests/extending/validate.py").string(),
               folder.write("schema.json", run.out).string()};
  }
  void add_tree(const fs::path& tree) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(tree)) {
      if (entry.path().extension() == ".yaml") command.push_back(entry.path().string());
    }
  }

  std::vector<std::string> command;
};

TEST_F(Schema, TheShippedConfigsAndNammsOwnAreValid) {
  add_tree(source_dir() / "cfgs");
  if (shared_dir()) add_tree(*shared_dir() / "conformance/trees/namm");
  const RunResult run = run_program(command);
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.out, "") << run.err;
}

TEST_F(Schema, ItRejectsMistakesAndNothingElse) {
  std::string rejected;
  const auto add = [&](const char* text) {
    const std::string name = std::to_string(command.size()) + ".yaml";
    command.push_back(folder.write(name, text).string());
    return name + "\n";
  };
  for (const char* text :
       {"{_target_: Stack, defaults: [a, {b: c}], base: '${a}', lid: {side: '???'}, others: [null], _partial_: true}",
        "a: {_target_: Paint, layers: 2, batch: null, below: [{below: [{wet: true}]}], widths: {_target_: digits}}",
        "a: {_target_: torch.optim.Adam, lr: 1}", "a: {_target_: Stack, base: {side: 1}}",
        "{_target_: Kit, size: [1, '${a}'], corner: [1, {side: 2}], tags: [a, b], weights: {1: 2, '3': 4}}",
        "{_target_: Kit, drying: 1.5 s, patience: .inf, extra: [1]}", "{_target_: Kit, extra: {_target_: Unit}}",
        "{_target_: Kit, extra: null}", "{_target_: Frame, inner: {_target_: Unit}, border: 1}",
        "ladon: {app: Measure, nprocs: 2}"}) {
    add(text);
  }
  for (const char* text : {"a: {_target_: Square, sides: 1}",
                           "a: [{b: {_target_: geometry.Square, side: -1}}]",
                           "{_target_: Stack, base: {_target_: Paint}}",
                           "{_target_: Stack, base: null}",
                           "{_target_: Stack, lid: {sid: 1}}",
                           "{_target_: Paint, coats: 256}",
                           "{_target_: Paint, finish: satin}",
                           "{_target_: Paint, widths: [10]}",
                           "{_target_: Paint, below: [{below: [{wet: 1}]}]}",
                           "{_target_: Paint, lead: true}",
                           "{_target_: Kit, size: [1]}",
                           "{_target_: Kit, size: [0, 1]}",
                           "{_target_: Kit, corner: [1, 2]}",
                           "{_target_: Kit, tags: [a, a]}",
                           "{_target_: Kit, weights: {a: 1}}",
                           "{_target_: Kit, drying: 5m}",
                           "{_target_: Kit, patience: 5}",
                           "{_target_: Kit, extra: many}",
                           "{_target_: Kit, extra: {_target_: Kit}}",
                           "{_target_: Frame, border: -1}",
                           "defaults: a",
                           "ladon: {nproc: 2}"}) {
    rejected += add(text);
  }
  const RunResult run = run_program(command);
  EXPECT_EQ(run.out, rejected) << run.err;
}

class Completion : public ShapesTree {
 protected:
  Completion() {
    configure("defaults: [{db: mysql}, _self_]\nverbose: false\nshape: {_target_: Stack, base: {_target_: Paint}}\n");
    folder.write("conf/db/mysql.yaml", "port: 3306\n");
    folder.write("conf/db/sqlite.yaml", "file: a.db\n");
    folder.write("conf/db/$(touch run) it.yaml", "");
    options.env["PATH"] = ladon_program().parent_path().string() + ":/usr/bin:/bin";
    options.env["HOME"] = folder.path().string();
  }

  std::string complete(const std::string& rest) {
    options.env["COMP_LINE"] = start + rest;
    const RunResult run = run_ladon({"-sc", "query=bash"}, options);
    EXPECT_EQ(run.err, "");
    return run.out;
  }

  void expect_tab_to_work(const std::string& program, const std::string& setup) {
    const RunResult run =
        run_program({reference_python()->string(), (source_dir() / "tests/extending/press_tab.py").string(), program,
                     setup, "ladon --multi", start + "db=sq", start + "shape.base.fin",
                     start + "shape._target_=geometry.Square shape.si", start + "shape._target_=Sq", start + "db=\\$"},
                    options);
    const std::string words = "<ladon><-cp><conf><-cn><config>";
    EXPECT_EQ(run.out, "<ladon><--multirun><X>\n" + words + "<db=sqlite><X>\n" + words + "<shape.base.finish=X>\n" +
                           words + "<shape._target_=geometry.Square><shape.side=X>\n" + words +
                           "<shape._target_=Square><X>\n" + words + "<db=$(touch run) it><X>\n")
        << run.err;
    EXPECT_FALSE(folder.has("run"));
  }

  /// The file that an installation gives a shell.
  static std::string installed(const std::string& shell) {
    return source_dir() / ("apps/ladon/completions/ladon." + shell);
  }

  const std::string start = "ladon -cp conf -cn config ";
};

TEST_F(Completion, ItOffersFlagsGroupsOptionsKeysValuesAndTargets) {
  EXPECT_EQ(complete("--config-"), "--config-dir\n--config-name\n--config-path\n");
  EXPECT_EQ(complete("--cfg "), "all\nhydra\njob\nladon\n");
  EXPECT_EQ(complete("-cn "), "config\n");
  EXPECT_EQ(complete("--resume co"), "conf/\n");
  EXPECT_EQ(complete("--targets Sta"), "Stack\n");
  EXPECT_EQ(complete(""), "db.\ndb=\nhydra.\nladon.\nshape.\nshape=\nverbose=\n");
  EXPECT_EQ(complete("~d"), "~db\n~db.\n");
  EXPECT_EQ(complete("-m db=sqlite,m"), "db=sqlite,mysql\n");
  EXPECT_EQ(complete("db=sqlite db."), "db.file=\n");
  EXPECT_EQ(complete("db=absent 'no override db."), "");
  EXPECT_EQ(complete("db=absent nonsense db."), "db.port=\n");
  EXPECT_EQ(complete("db.port="), "db.port=3306\n");
  EXPECT_EQ(complete("verbose=t"), "verbose=true\n");
  EXPECT_EQ(complete("hydra/launcher=b"), "hydra/launcher=basic\n");
  EXPECT_EQ(complete("shape.l"), "shape.lid.\n");
  EXPECT_EQ(complete("shape.lid."), "shape.lid.side=\n");
  EXPECT_EQ(complete("shape.base.finish="), "shape.base.finish=gloss\nshape.base.finish=matt\n");
  EXPECT_EQ(complete("shape.base._target_=S"), "shape.base._target_=Square\nshape.base._target_=Stack\n");
  EXPECT_EQ(complete("ladon.app=M"), "ladon.app=Measure\n");
}

TEST_F(Completion, TabWorksInBash) {
  if (!reference_python()) GTEST_SKIP() << "this needs the Python of scripts/test --reference";
  expect_tab_to_work("bash", "source " + installed("bash"));
}

TEST_F(Completion, TabWorksInZsh) {
  if (!reference_python()) GTEST_SKIP() << "this needs the zsh of scripts/test --reference";
  const std::string zsh = reference_python()->parent_path() / "zsh";
  expect_tab_to_work(zsh, "eval \"$(ladon -sc install=zsh)\"");
  folder.write("functions/_ladon", read_file(installed("zsh")));
  expect_tab_to_work(zsh, "fpath=(~/functions $fpath); autoload -Uz compinit; compinit -u -D");
}

TEST_F(Completion, FishOffersTheSame) {
  if (!reference_python()) GTEST_SKIP() << "this needs the fish of scripts/test --reference";
  const RunResult run =
      run_program({(reference_python()->parent_path() / "fish").string(), "--no-config", "-c",
                   "source " + installed("fish") + "; complete -C '" + start + "db=sq'; complete -C '" + start +
                       "shape.base.fin'; complete -C 'ladon --multi'"},
                  options);
  EXPECT_EQ(run.out, "db=sqlite\nshape.base.finish=\n--multirun\n") << run.err;
}

}  // namespace
}  // namespace ladon::test
