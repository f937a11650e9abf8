// Hydra's own rules are held by the conformance cases. These tests hold the API, the messages, and what goes beyond.

#include <gtest/gtest.h>

#include <ladon/formats.h>

#include "core/compose/composer.h"
#include "tests/core/compose/tree.h"

namespace ladon {
namespace {

using test::Tree;

Tree databases() {
  return {{"config.yaml", "defaults:\n  - db: mysql\n  - _self_\nrate: 0.1\nsizes: [1, 2]\nmirror: ${db}\n"},
          {"db/mysql.yaml", "port: 3306\n"},
          {"db/sqlite.yaml", "file: app.db\n"}};
}

struct Pool {
  int size = 4;
};
void describe(Fields& field, Pool& pool) { field("size", pool.size); }

struct Server {
  std::string host;
  int port = 80;
  Pool pool;
  std::vector<Pool> spares;
};
void describe(Fields& field, Server& server) {
  field("host", server.host).required();
  field("port", server.port);
  field("pool", server.pool);
  field("spares", server.spares);
}

TEST(Compose, GivesTheJobsConfigInStructMode) {
  Config config = databases().compose(
      {"db=sqlite", "rate=0.5", "+name=${hydra:runtime.choices.db}", "ladon.nprocs=2", "+ranks=${ladon:nprocs}"});
  EXPECT_EQ(
      config.resolved(),
      parse_yaml("{db: {file: app.db}, rate: 0.5, sizes: [1, 2], mirror: {file: app.db}, name: sqlite, ranks: 2}"));
  EXPECT_THROW(config.set("other", 1), ConfigError);
}

TEST(Compose, ValuesKnowTheirFileOrOverride) {
  const Tree tree = databases();
  const Config config = tree.compose({"rate=0.5"});
  EXPECT_EQ(config["db.port"].origin().str(), (tree.folder.path() / "db/mysql.yaml:1").string());
  EXPECT_EQ(config["rate"].origin().str(), "override 'rate=0.5'");
}

TEST(Compose, TakesEveryFormatAsPrimaryAndAsOption) {
  const Tree tree{{"config.json", R"({"defaults": [{"a": "x"}, {"b": "x"}, {"c": "x"}, {"d": "x"}]})"},
                  {"a/x.yml", "v: 1"},
                  {"b/x.json", R"({"v": 2})"},
                  {"c/x.ini", "# @package top\nv = 3"},
                  {"d/x.xml", "<x><v>4</v></x>"}};
  EXPECT_EQ(tree.compose({"b.v=20"}).written(), parse_yaml("{a: {v: 1}, b: {v: 20}, top: {v: 3}, d: {v: 4}}"));
}

TEST(Compose, DataBesideAYamlFileDoesNotChangeAHydraTree) {
  const Tree tree{{"config.yaml", "defaults: [g: a]"},
                  {"g/a.yaml", "v: 1"},
                  {"g/a.json", "not even JSON"},
                  {"g/b.json", "{}"},
                  {"g/b.ini", ""}};
  EXPECT_EQ(tree.compose().get<int>("g.v"), 1);
  EXPECT_EQ(tree.error({"g=b"}),
            "'g/b' could mean conf/g/b.json or conf/g/b.ini\n  remove one, or write the name with its extension");
  EXPECT_EQ(tree.compose({"g=b.json"})["g"].written(), Map());
}

TEST(Compose, TakesAnExtensionInCapitalsWhenItIsWrittenOut) {
  const Tree tree{{"config.yaml", "defaults: [g: A.JSON]"}, {"g/A.JSON", R"({"v": 1})"}};
  EXPECT_EQ(tree.compose().get<int>("g.v"), 1);
  EXPECT_NE(tree.error({"g=A"}).find("options: A.JSON"), std::string::npos);
}

TEST(Compose, FollowsLinksAndTakesAnyLettersInPaths) {
  const Tree tree{{"config.yaml", "defaults: [größe: 'sehr groß', linked: alias]"},
                  {"größe/sehr groß.yaml", "\xEF\xBB\xBF# @package size\r\nv: 1"}};
  std::filesystem::create_directory_symlink("größe", tree.folder.path() / "linked");
  std::filesystem::create_symlink("sehr groß.yaml", tree.folder.path() / "größe/alias.yaml");
  EXPECT_EQ(tree.compose({"größe=sehr groß"}).written(), parse_yaml("size: {v: 1}"));
}

TEST(Compose, ReplaceAtTheTopKeepsHydrasOwnNode) {
  const Tree tree{
      {"config.yaml", "defaults: [base, _self_]\n_replace_: true\nname: ${hydra:job.name}\nhydra: {job: {name: own}}"},
      {"base.yaml", "old: 1"}};
  EXPECT_EQ(tree.compose().resolved(), (Map{{"name", "own"}}));
}

TEST(Overrides, GoBeyondHydra) {
  const Tree tree{{"config.yaml", "{p: null, ids: {1: a}, 3d: {x: 1}, l: [1], r: '${l}'}"}};
  EXPECT_EQ(
      tree.compose({"p=epoch=3/Zoë.ckpt", "ids.1=b", "3d.x=2", "r=extend_list(2,[3])", "+j={\"a b\": [1,\n null]}"})
          .written(),
      parse_yaml("{p: epoch=3/Zoë.ckpt, ids: {1: b}, 3d: {x: 2}, l: [1], r: [1, 2, [3]], j: {a b: [1, null]}}"));
}

TEST(Messages, ForAKeyThatIsNotThere) {
  EXPECT_EQ(databases().error({"db.prot=1"}),
            "override 'db.prot=1': db.prot: there is no such key\n"
            "  db.prot=1\n"
            "     ^\n"
            "  did you mean 'port'?\n"
            "  to add it, write +db.prot=1");
  EXPECT_EQ(databases().error({"mirror.port=1"}),
            "override 'mirror.port=1': mirror.port: there is no such key: 'mirror' is ${db}, and an override does not "
            "reach through that\n"
            "  mirror.port=1\n"
            "         ^\n"
            "  did you mean 'db.port'?\n"
            "  it was set at conf/config.yaml:6\n"
            "  to add it, write +mirror.port=1");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "did you mean 'db.port'?", databases().error({"port=1"}));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "did you mean 'db.port' or 'copy.port'?",
                      databases().error({"+copy={port: 1, deeper: {port: 2}}", "port=1"}));
  EXPECT_TRUE(databases().error({"hydra.launcher.n_jobs=2"}).ends_with("as in hydra/launcher=local"));
  EXPECT_EQ(databases().error({"+rate=1"}),
            "override '+rate=1': cannot add 'rate': the config already has it\n"
            "  +rate=1\n"
            "   ^\n"
            "  it is set at conf/config.yaml:4\n"
            "  leave out the '+' to change it, or write '++' to add or change it");
}

TEST(Messages, ForAnOverrideThatDoesNotParse) {
  EXPECT_EQ(databases().error({"sizes=[1,2"}),
            "override 'sizes=[1,2': expected ',' or ']', found the end\n  sizes=[1,2\n            ^");
  EXPECT_EQ(databases().error({"sizes[0]=1"}),
            "override 'sizes[0]=1': expected '=', found '['\n  sizes[0]=1\n       ^\n  write a list's index after a "
            "dot, as in layers.0");
  EXPECT_EQ(databases().error({"rate=int(x)"}),
            "override 'rate=int(x)': in int(): cannot convert the string 'x' to an integer\n  rate=int(x)\n       ^");
  EXPECT_EQ(databases().error({"rate=1,2"}),
            "override 'rate=1,2': a comma makes this a sweep, which needs --multirun\n"
            "  rate=1,2\n"
            "  ^\n"
            "  for a list, write 'rate=[1,2]'\n"
            "  for a string, write \"rate='1,2'\"");
}

TEST(Messages, ForGroups) {
  EXPECT_EQ(databases().error({"db=sqllite"}),
            "override 'db=sqllite': there is no config 'db/sqllite'\n"
            "  db=sqllite\n"
            "     ^\n"
            "  did you mean 'sqlite'?\n"
            "  looked in conf");
  EXPECT_EQ(databases().error({"+db=sqlite"}),
            "override '+db=sqlite': the group 'db' is chosen twice\n"
            "  +db=sqlite\n"
            "      ^\n"
            "  it is also chosen at conf/config.yaml:2\n"
            "  to change that choice, leave out the '+'");
  EXPECT_EQ((Tree{{"config.yaml", "defaults:\n  - db: ???\n"}, {"db/a.yaml", ""}, {"db/b.yaml", ""}}.error()),
            "conf/config.yaml:2: the group 'db' needs a choice\n"
            "  2 |   - db: ???\n"
            "    |     ^\n"
            "  make it with db=OPTION\n"
            "  options: a, b");
}

TEST(Messages, ForCommonSlipsSayTheFix) {
  const std::vector<std::pair<std::string, std::string>> slips = {
      {"defaults: [self]", "did you mean '_self_'?"},
      {"defaults:\n  - db:mysql", "with a space after the colon"},
      {"defaults: [db]", "that is a group; write 'db: OPTION'"},
      {"defaults: [mysql]", "did you mean 'db: mysql'?"},
      {"a: ${hydra.job.name}", "a job reads it as ${hydra:job.name}"},
      {"a: ${env:HOME}", "write ${oc.env:NAME}"},
      {"a: \"C:\\Users\"\nb: 1\n", "config.yaml:1: this is no escape that YAML knows"}};
  for (const auto& [config, advice] : slips) {
    const Tree tree{{"config.yaml", config}, {"db/mysql.yaml", ""}};
    const std::string message = test::error_of([&] { tree.compose().resolved(); });
    EXPECT_NE(message.find(advice), std::string::npos) << message;
  }
}

TEST(Messages, ForDefaultsThatFormACycle) {
  EXPECT_EQ((Tree{{"config.yaml", "defaults: [a]"}, {"a.yaml", "defaults: [b]"}, {"b.yaml", "defaults: [a]"}}.error()),
            "conf/b.yaml:1: the defaults lists form a cycle: a -> b -> a\n  1 | defaults: [a]\n    |            ^");
}

TEST(Messages, ForAListMergedIntoAMap) {
  EXPECT_EQ((Tree{{"config.yaml", "defaults: [base, _self_]\nopt: [1]"}, {"base.yaml", "\nopt: {a: 1}"}}.error()),
            "conf/config.yaml:2: opt: cannot merge a list into a map\n"
            "  2 | opt: [1]\n"
            "    | ^\n"
            "  it was set at conf/base.yaml:2\n"
            "  to change its kind, set it to null first");
}

TEST(Store, OffersConfigsFromCodeAsOptions) {
  Tree tree = databases();
  tree.extensions.store.add("db/memory", Map{{"pages", 8}});
  tree.extensions.store.add("extra/flat", Map{{"twice", "${double:${rate}}"}}, "_global_");
  tree.extensions.resolvers["double"] = [](const List& arguments) -> Value { return arguments.at(0).number() * 2; };
  const Config config = tree.compose({"db=memory", "+extra=flat"});
  EXPECT_EQ(config.get<int>("db.pages"), 8);
  EXPECT_EQ(config.get<double>("twice"), 0.2);
}

TEST(Store, ASchemaGivesDefaultsAndConvertsWhatIsMergedOverIt) {
  Tree tree{{"config.yaml", "defaults: [schema, _self_]\nport: '8080'\nspares: [{}, {size: 1}]\n"}};
  tree.extensions.store.add("schema", Server{});
  EXPECT_EQ(tree.compose().written(),
            parse_yaml("{host: '???', port: 8080, pool: {size: 4}, spares: [{size: 4}, {size: 1}]}"));
  EXPECT_EQ(tree.compose({"host=7"})["host"].written(), "7");
  EXPECT_EQ(tree.compose({"host=h"}).as<Server>().spares.at(1).size, 1);
  EXPECT_EQ(tree.error({"pool.size=big"}),
            "override 'pool.size=big': pool.size: expected an integer, found the string 'big'\n  pool.size=big\n       "
            "     ^");
}

TEST(Store, ASchemaRefusesUnknownKeysInFiles) {
  Tree tree{{"config.yaml", "defaults: [server: web]\nhydra: {job: {name: n}}"},
            {"server/web.yaml", "host: h\nprot: 1\n"}};
  tree.extensions.store.add("server/web", Server{});
  EXPECT_EQ(tree.error(),
            "conf/server/web.yaml:2: prot: there is no such key\n  2 | prot: 1\n    | ^\n  did you mean 'port'?");
}

TEST(Composer, AJobIsTheSameWhateverWasComposedBefore) {
  const Tree tree{{"config.yaml", "defaults: [_self_, db: a]\nn: 0"},
                  {"db/a.yaml", "port: 1"},
                  {"db/b.yaml", "port: 2"},
                  {"x/extra/e.yaml", "from: x"},
                  {"y/extra/e.yaml", "from: y"}};
  const Composer::Options options{.config_path = tree.folder.path(), .config_name = "config"};
  const auto search = [&](const char* folder) {
    return "hydra.searchpath=[" + (tree.folder.path() / folder).string() + "]";
  };
  Composer used(options);
  for (const std::vector<std::string>& job : std::vector<std::vector<std::string>>{{"n=1", "db.port=5"},
                                                                                   {},
                                                                                   {"db=b"},
                                                                                   {"db={port: 3}"},
                                                                                   {"~db"},
                                                                                   {"~n"},
                                                                                   {"db=b", "n=2"},
                                                                                   {search("x"), "+extra=e"},
                                                                                   {search("y"), "+extra=e"},
                                                                                   {}}) {
    EXPECT_EQ(used.compose(parse_overrides(job)).root, Composer(options).compose(parse_overrides(job)).root);
  }
}

TEST(Plugins, TheOptionsOfHydrasCommonOnesCompose) {
  const Tree tree{{"config.yaml", "launcher: ${hydra:launcher}\nsweeper: ${hydra:sweeper}\nlog: ${hydra:job_logging}"}};
  EXPECT_EQ(tree.compose({"hydra/launcher=joblib"}).get<int>("launcher.n_jobs"), -1);
  EXPECT_EQ(
      tree.compose({"hydra/launcher=submitit_slurm", "hydra.launcher.partition=1"})["launcher.partition"].written(),
      "1");
  EXPECT_EQ(tree.compose({"hydra/sweeper=optuna", "hydra/sweeper/sampler=random"})
                .get<std::string>("sweeper.sampler._target_"),
            "optuna.samplers.RandomSampler");
  EXPECT_TRUE(tree.compose({"hydra/job_logging=colorlog"}).contains("log.formatters.colorlog"));
}

}  // namespace
}  // namespace ladon
