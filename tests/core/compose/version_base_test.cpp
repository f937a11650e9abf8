// Hydra 1.1's rules. Each expected config is what Hydra 1.3 composes with version_base="1.1".

#include <gtest/gtest.h>

#include <ladon/formats.h>

#include "tests/core/compose/tree.h"

namespace ladon {
namespace {

using test::Tree;

Value composed_by_1_1(Tree& tree, const std::vector<std::string>& overrides = {}) {
  tree.version_base = "1.1";
  return tree.compose(overrides).resolved();
}

bool names_the_flag(const std::string& message) { return message.find("--version-base 1.1") != std::string::npos; }

TEST(VersionBase, GivesGroupAndNameTheirMeaningInAHeader) {
  Tree tree{{"config.yaml", "# @package _group_\ndefaults: [model/optim: a, _self_]\ntop: 0"},
            {"model/optim/a.yaml", "# @package _group_\nlr: 1"},
            {"model/optim/b.yaml", "# @package _group_._name_\nlr: 2"},
            {"model/optim/c.yaml", "# @package old._group_\nlr: 3"}};
  EXPECT_EQ(composed_by_1_1(tree), parse_yaml("{model: {optim: {lr: 1}}, top: 0}"));
  EXPECT_EQ(composed_by_1_1(tree, {"model/optim=b"}), parse_yaml("{model: {optim: {b: {lr: 2}}}, top: 0}"));
  EXPECT_EQ(composed_by_1_1(tree, {"model/optim=c"}), parse_yaml("{old: {model: {optim: {lr: 3}}}, top: 0}"));
}

TEST(VersionBase, GivesNameItsMeaningInADefaultsList) {
  Tree tree{{"config.yaml", "defaults: [db@all._name_: [a, b], db/a@_name_]"},
            {"db/a.yaml", "port: 1"},
            {"db/b.yaml", "port: 2"}};
  EXPECT_EQ(composed_by_1_1(tree, {"+db@extra._name_=b"}),
            parse_yaml("{all: {a: {port: 1}, b: {port: 2}}, a: {port: 1}, extra: {b: {port: 2}}}"));
}

TEST(VersionBase, LeavesTheKeywordsAsKeysSince12AndWarns) {
  for (const char* release : {"", "1.2", "1.3"}) {
    Tree tree{{"config.yaml", "defaults: [db: a]"}, {"db/a.yaml", "# @package _group_\nport: 1"}};
    tree.version_base = release;
    testing::internal::CaptureStderr();
    EXPECT_EQ(tree.compose().resolved(), parse_yaml("_group_: {port: 1}"));
    const std::string warning = testing::internal::GetCapturedStderr();
    EXPECT_TRUE(warning.find("a.yaml:1: '_group_' in a package") != std::string::npos) << warning;
    EXPECT_TRUE(names_the_flag(warning)) << warning;
  }
}

TEST(VersionBase, ReadsTheOldFormsOfADefaultsList) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"defaults: [db: a, {extra: none, optional: true}]", "db: {port: 1}"},
      {"defaults: [db: a, schema: '${defaults.0.db}']", "{db: {port: 1}, schema: {tables: 5}}"},
      {"defaults: [hydra/job_logging: disabled, db: a]", "db: {port: 1}"},
      {"defaults: [hydra/job_logging: default, db: a]", "db: {port: 1}"},
      {"home: '${env:LADON_UNSET_VARIABLE,none}'", "home: none"},
  };
  for (const auto& [config, expected] : cases) {
    Tree tree{{"config.yaml", config}, {"db/a.yaml", "port: 1"}, {"schema/a.yaml", "tables: 5"}};
    const std::string refusal = test::error_of([&] { tree.compose().resolved(); });
    EXPECT_TRUE(names_the_flag(refusal)) << refusal;
    EXPECT_EQ(composed_by_1_1(tree), parse_yaml(expected)) << config;
  }
}

TEST(VersionBase, RefusesOtherReleases) {
  Tree tree{{"config.yaml", "a: 1"}};
  tree.version_base = "1.0";
  EXPECT_EQ(tree.error(),
            "expected 1.1, 1.2 or 1.3 as the version base, found '1.0'\n"
            "  1.1 also reads the keywords of Hydra 1.0");
}

TEST(MissingConfig, MayLiveInAConfigStoreIfPythonIsBesideTheTree) {
  const auto message = [](const std::string& tree, const std::string& other_file) {
    const test::TempDir project;
    project.write(tree + "/config.yaml", "defaults: [db: base]");
    project.write(other_file, "");
    return test::error_of([&] { compose(project.path() / tree, "config"); });
  };
  const std::string hint =
      "  it may live in a ConfigStore of the Python code beside this tree, which ladon does not run\n"
      "  if so, run python -m ladon SCRIPT, or write its keys into db/base.yaml";
  for (const char* python : {"train.py", "conf/__init__.py", "app/__init__.py", "src/train.py"})
    EXPECT_TRUE(message("conf", python).ends_with(hint)) << python;
  EXPECT_TRUE(message("configs/training", "train.py").ends_with(hint));
  EXPECT_FALSE(message("conf", "train.cpp").ends_with(hint));
  EXPECT_FALSE(message("project/conf", "unrelated.py").ends_with(hint));
}

TEST(ConfigFile, ThatIsOneStringIsReadAsTheTextOfAConfig) {
  EXPECT_EQ((Tree{{"config.yaml", "|\n  a: 1\n"}}.compose().resolved()), parse_yaml("a: 1"));
  EXPECT_EQ((Tree{{"config.yaml", "word\n"}}.compose().resolved()), parse_yaml("word: null"));
}

}  // namespace
}  // namespace ladon
