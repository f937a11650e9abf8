// A program written against release 0.1, with its public headers alone.

#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include <boost/property_tree/ptree.hpp>
#include <gtest/gtest.h>
#include <yaml-cpp/yaml.h>

#include <ladon/ladon.h>
#include <ladon/property_tree.h>
#include <ladon/yaml_node.h>

#include "tests/support/support.h"

namespace release_0_1 {

namespace fs = std::filesystem;
using ladon::Config;
using ladon::List;
using ladon::Map;
using ladon::Value;

struct Percent {
  double share = 0;
};

}  // namespace release_0_1

template <>
struct ladon::Codec<release_0_1::Percent> {
  static Type type() { return {.kind = Type::Kind::string, .name = "percentage"}; }
  static release_0_1::Percent read(const Config& node, Builder* /*builder*/) {
    return {std::stod(node.as<std::string>()) / 100};
  }
  static Value write(release_0_1::Percent percent) { return std::to_string(percent.share * 100) + "%"; }
};

namespace release_0_1 {

enum class Pace : std::uint8_t { slow, fast };

void describe(ladon::Choices<Pace>& choice) {
  choice("slow", Pace::slow);
  choice("fast", Pace::fast);
}

struct Settings {
  double rate = 0.5;
  int steps = 1;
  Pace pace = Pace::slow;
  Percent dropout;
  std::string device = "cpu";
  std::optional<fs::path> file;
  std::map<std::string, std::vector<int>> sizes;
};

void describe(ladon::Fields& field, Settings& settings) {
  field("rate", settings.rate).help("How far a step goes").above(0).below(1).alias("lr");
  field("steps", settings.steps).min(1).max(9);
  field("pace", settings.pace);
  field("dropout", settings.dropout);
  field("device", settings.device).choices({"cpu", "cuda"});
  field("file", settings.file);
  field("sizes", settings.sizes);
  field.idle("verbose", "nothing is printed");
  field.only("backend", {"own"}, "there is no other");
  field.check([&settings] {
    if (settings.steps == 7) throw ladon::ArgumentError("steps", "is unlucky", {"take 8"});
  });
}

struct Curve {
  virtual ~Curve() = default;
  virtual double at(int step) const = 0;
};

struct Flat : Curve {
  double at(int /*step*/) const override { return 2; }
};

struct Scaled : Curve {
  struct Options {
    double by = 1;
    std::shared_ptr<Curve> of;
    ladon::Factory<Curve> later;
  };
  explicit Scaled(Options given) : options(std::move(given)) {}
  double at(int step) const override {
    return options.by * options.of->at(step) + (options.later ? options.later()->at(step) : 0);
  }
  Options options;
};

void describe(ladon::Fields& field, Scaled::Options& options) {
  field("by", options.by);
  field("of", options.of).required();
  field("later", options.later);
}

void note(const std::string& event) { std::ofstream("events", std::ios::app) << event << ' '; }

struct Watcher : ladon::Callback {
  void on_run_start(const Config& /*config*/) override { note("run"); }
  void on_run_end(const Config& /*config*/) override { note("ran"); }
  void on_multirun_start(const Config& /*config*/) override { note("sweep"); }
  void on_multirun_end(const Config& /*config*/) override { note("swept"); }
  void on_job_start(const Config& /*config*/) override { note("job"); }
  void on_job_end(const Config& /*config*/, const ladon::JobOutcome& outcome) override {
    const bool is_whole = outcome.error.empty() && outcome.metrics.contains("loss") && fs::exists(outcome.output_dir);
    note(outcome.status == ladon::JobOutcome::Status::completed && is_whole ? "completed" : "failed");
  }
};

struct Diary : ladon::MetricsLogger {
  void start(const Run& run) override {
    note(run.is_resumed || !run.config.is_map() || run.folder.empty() ? "?" : run.name);
  }
  void log(std::int64_t step, const ladon::Metrics& /*metrics*/) override { note(std::to_string(step)); }
  void finish(Outcome outcome, const ladon::Metrics& /*results*/) override {
    note(outcome == Outcome::finished ? "finished" : "?");
  }
};

struct OneByOne : ladon::Launcher {
  bool shows_output() const override { return false; }
  void run(ladon::JobQueue& queue) override {
    while (const std::optional<ladon::JobNumber> job = queue.take()) {
      queue.set_waiting(0);
      if (queue.stop_signal() != 0 || queue.is_interrupted()) queue.adopt(*job);
      queue.tell(queue.command(*job).at(0) + " keeps its state in " + queue.state_folder().string());
      const int pid = queue.fork_job(*job, {.environment = {{"A", "b"}}, .ranks = 1, .threads = 1, .timeout_s = 60});
      while (waitpid(pid, nullptr, WNOHANG) == 0) queue.wait(std::chrono::milliseconds(100));
      queue.finish(*job, {.how = "it ended", .log = {}});
    }
  }
};

struct Highest : ladon::Sweeper {
  Plan start(const std::vector<ladon::Dimension>& parameters, std::uint64_t /*seed*/) override {
    const ladon::Dimension& only = parameters.at(0);
    EXPECT_TRUE(only.name == "x" && only.choices.empty() && !only.log &&
                only.low + only.step * static_cast<double>(only.count() - 1) == only.high);
    point = {only.high};
    return {.name = "highest", .trials = 1, .parallel = 1, .blind = 0, .maximizes = false, .most_failures = 0};
  }
  ladon::Point propose(std::uint64_t /*number*/, std::span<const ladon::Trial> earlier) override {
    return earlier.empty() || !earlier[0].loss ? point : earlier[0].point;
  }
  ladon::Point point;
};

struct Walk : ladon::App {
  static void declare(ladon::Uses& use) {
    use.builds<Curve>("curve").passing({"by"});
    use.builds<Curve>("baseline").optional();
    use.reads<double>("x");
  }
  ladon::Metrics run(ladon::Job& job) override {
    ladon::log::debug("a");
    ladon::log::info("b");
    ladon::log::warn("c");
    ladon::log::error("d");
    ladon::Group& group = job.group();
    group.barrier();
    if (job.rank() != 0 || group.size() != 1 || group.largest(4) != 4 ||
        group.all_gather(group.broadcast("e")).at(0) != "e" || job.seed() != 5 || job.deterministic() || job.tf32() ||
        job.threads() > 1 || job.config_changed())
      throw ladon::Error("the job is not what it should be");
    job.add_logger(std::make_shared<Diary>());
    job.log_metrics(3, {{"loss", job.get<ladon::Factory<Curve>>("curve")({{"by", 1}})->at(0)}});
    if (job.should_stop()) job.stop();
    ladon::write_file(job.output_dir() / "own.txt", "");
    return {{"loss", job.instantiate<Curve>("curve", {{"by", job.config().get<double>("x")}})->at(0)}};
  }
};

void add_targets(ladon::Registry& registry) {
  registry.add<Curve, Flat>("Flat").alias("flat").help("Always 2");
  registry.add<Curve, Scaled>("Scaled");
  registry.add<Curve>("made", [] { return std::make_shared<Flat>(); });
  registry.add("steps", [](const Settings& settings) { return settings.steps; });
  registry.add<Settings>("Settings");
  registry.add<ladon::App, Walk>("Walk");
  registry.add<ladon::Callback, Watcher>("Watcher");
  registry.add<ladon::Launcher, OneByOne>("OneByOne");
  registry.add<ladon::Sweeper, Highest>("Highest");
  registry.add<ladon::MetricsLogger, Diary>("Diary");
  registry.add_resolver("five", [](const List& /*arguments*/) -> Value { return 5; });
  registry.on_job([](const ladon::Job& /*job*/) { note("prepared"); });
}

TEST(Release_0_1, Values) {
  Value value = Map{{"list", List{nullptr, true, 1, 2.5, "${a}", "???"}},
                    {"big", ladon::BigInteger{"99999999999999999999"}},
                    {"raw", ladon::Bytes{"x"}}};
  const List& list = value.map().find("list")->list();
  EXPECT_TRUE(list[0].is_null() && list[1].is_bool() && list[2].is_integer() && list[3].is_real() &&
              list[3].is_number() && list[4].is_string());
  EXPECT_TRUE(list[1].boolean() && list[2].integer() == 1 && list[3].number() == 2.5 && list[4].string() == "${a}");
  EXPECT_TRUE(list[4].is_interpolation() && list[5].is_missing() && value.is_map() && value.is_container() &&
              !value.is_list());
  EXPECT_EQ(value.map().entry("raw")->value.bytes().data + value.map().find("big")->big_integer().digits.substr(0, 1),
            "x9");
  EXPECT_EQ(value.kind(), Value::Kind::map);
  EXPECT_TRUE(value.edit_map().erase("big") && value.edit_map().erase("raw") && !value.map().contains("raw") &&
              !value.map().empty());
  value.edit_map().set("list", List()).edit_list().emplace_back(1);
  for (const auto& [key, child] : value.map()) EXPECT_EQ(key.string() + ladon::to_inline_yaml(child), "list[1]");
  EXPECT_EQ(ladon::to_yaml(value), "list:\n- 1\n");
  EXPECT_EQ(ladon::parse_json(ladon::to_json(value)), value);
  EXPECT_EQ(ladon::from_yaml_node(ladon::to_yaml_node(value)), value);
  EXPECT_EQ(ladon::from_ptree(ladon::to_ptree(value)), value);
}

TEST(Release_0_1, ConfigsAndErrors) {
  Config config(ladon::parse_yaml("a: {b: [1, 2]}\nc: ${a.b}\nd: ${twice:2}\n", "text"),
                {{"twice", [](const List& of) -> Value { return 2 * of.at(0).integer(); }}});
  EXPECT_EQ(config.get<int>("a.b[1]") + config.get("absent", 10) + config["d"].as<int>(), 16);
  EXPECT_EQ(config.at("c").follow().key(), "a.b");
  EXPECT_EQ(config["c"].written(), "${a.b}");
  EXPECT_EQ(config["c"].value(), config["c"].resolved());
  EXPECT_TRUE(config.contains("c") && !config.find("e") && config["c"].elements().size() == 2 &&
              config.items().at(0).name == "a");
  config.set("e", 1);
  config.merge(Config(Map{{"f", 2}}));
  config.erase("f");
  config.set_struct(true);
  EXPECT_THROW(config.set("f", 1), ladon::ConfigError);
  config.set_read_only(true);
  EXPECT_THROW(config.set("e", 2), ladon::Error);

  const ladon::Diagnostic fault =
      config["d"]
          .error("is wrong", {ladon::did_you_mean("steep", {"step"}), ladon::suggest("", {"x"}, "keys")})
          .diagnostic();
  EXPECT_EQ(fault.message + fault.key + fault.origin.str() + fault.notes.at(0), "is wrongdtext:3did you mean 'step'?");
  const ladon::Origin origin = config["d"].origin();
  EXPECT_TRUE(origin.line == 3 && origin.column == 4 && origin.source->name == "text" &&
              origin.source->kind == ladon::Source::Kind::file);
  EXPECT_EQ(ladon::Error(ladon::Diagnostic{.message = "a", .notes = {"b"}}).diagnostic().str(), "a\n  b");
}

TEST(Release_0_1, ComposingAndBuilding) {
  const ladon::test::TempDir tree;
  tree.write("config.yaml",
             "defaults: [own: schema, extra: one, _self_]\ncurve: {_target_: Scaled, of: {_target_: flat}, later: "
             "{_target_: made}}\n");
  ladon::Extensions extensions;
  extensions.store.add("own/schema", Settings());
  extensions.store.add("extra/one", Map{{"n", "${one:}"}}, "_global_");
  extensions.resolvers["one"] = [](const List& /*arguments*/) -> Value { return 1; };
  const Config config = ladon::compose(tree.path(), "config", {"own.pace=fast", "own.dropout='25%'"}, extensions);
  EXPECT_TRUE(config.get<int>("n") == 1 && config.get<Settings>("own").pace == Pace::fast &&
              config.get<Settings>("own").dropout.share == 0.25);

  ladon::Registry registry({tree.path()});
  add_targets(registry);
  ladon::Builder& builder = registry;
  EXPECT_EQ(builder.instantiate<Curve>(config["curve"], {{"by", 3}, {"of", std::make_shared<Flat>()}})->at(0), 8);
  EXPECT_EQ(registry.get<int>(Config(Map{{"_target_", "steps"}, {"steps", 4}})), 4);
  EXPECT_THROW(registry.instantiate<Settings>(Config(Map{{"_target_", "Settings"}, {"steps", 7}})), ladon::ConfigError);
  EXPECT_EQ(ladon::type_name(typeid(Flat)), "release_0_1::Flat");
  EXPECT_TRUE(std::string(ladon::plugin_abi).starts_with("ladon ABI "));
}

TEST(Release_0_1, FilesProgressAndAJobForTests) {
  const ladon::test::TempDir folder;
  ladon::write_folder(folder.path() / "a", [](const fs::path& draft) { ladon::write_file(draft / "b.json", "[1]"); });
  EXPECT_TRUE(ladon::recover_folder(folder.path() / "a"));
  EXPECT_EQ(ladon::read_file(folder.path() / "a/b.json"),
            ladon::to_inline_yaml(ladon::load(folder.path() / "a/b.json")));
  const ladon::FileLock lock(folder.path() / "lock");
  EXPECT_FALSE(ladon::FileLock::try_lock(folder.path() / "lock"));

  ladon::Progress progress("work", 2, ladon::Progress::Unit::items, 1);
  progress.use_plain_lines();
  progress.update(2, "done");
  progress.show();
  progress.hide();
  EXPECT_FALSE(progress.is_bar());

  const ladon::Job job(
      {.config = Config(), .output_dir = folder.path(), .seed = 3, .group = std::make_shared<ladon::SoloGroup>()});
  EXPECT_EQ(job.seed(), 3U);
  const ladon::Rendezvous rendezvous{
      .rank = 1, .size = 2, .host = "127.0.0.1", .port = 1, .listener = -1, .timeout = std::chrono::seconds(1)};
  rendezvous.announce("barrier", ladon::Rendezvous::Call::collective);
  EXPECT_TRUE(rendezvous.address == rendezvous.host && rendezvous.local_rank == 1 && !rendezvous.device);
}

/// In a child, since ladon::main takes over the log and the signals.
int run_main(const fs::path& folder, std::vector<const char*> args) {
  args.insert(args.begin(), "program");
  const pid_t child = fork();
  if (child == 0) {
    fs::current_path(folder);
    const ladon::Program program{.config_path = ".",
                                 .config_name = "config",
                                 .extensions = {},
                                 .add_targets = add_targets,
                                 .declare = Walk::declare};
    const ladon::Task task = [](ladon::Job& job) { return Walk().run(job); };
    const int status = ladon::main(static_cast<int>(args.size()), args.data(), program, task);
    _exit(testing::Test::HasFailure() ? 3 : status);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST(Release_0_1, AProgramWithEachKindOfTarget) {
  const ladon::test::TempDir work;
  work.write("config.yaml",
             "x: 3\nname: own\nseed: ${five:}\ncurve: {_target_: Scaled, of: {_target_: Flat}}\n"
             "hydra: {run: {dir: run}, sweep: {dir: sweep}, callbacks: {watch: {_target_: Watcher}}}\n");
  work.write("hydra/launcher/own.yaml", "_target_: OneByOne\n");
  work.write("hydra/sweeper/own.yaml", "_target_: Highest\n");
  ASSERT_EQ(run_main(work.path(), {}), 0);
  EXPECT_EQ(ladon::load(work.path() / "run/metrics.json"), ladon::parse_yaml("loss: 6.0"));
  ASSERT_EQ(run_main(work.path(), {"-m", "ladon.app=Walk", "hydra/launcher=own", "hydra/sweeper=own", "x=range(5)"}),
            0);
  EXPECT_EQ(ladon::load(work.path() / "sweep/0/metrics.json"), ladon::parse_yaml("loss: 8.0"));
  EXPECT_EQ(work.read("events"),
            "run job prepared own 3 finished completed ran sweep job prepared own 3 finished completed swept ");
}

}  // namespace release_0_1
