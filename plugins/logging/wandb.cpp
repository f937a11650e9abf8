// Writes a run as the wandb client does in its offline mode. `wandb sync` uploads it. A live run is written
// all the same, and its rows are also handed to the client.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <random>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/log.h>
#include <ladon/metrics_logger.h>

#include "core/process/clock.h"
#include "core/process/this_process.h"
#include "core/text/text.h"
#include "plugins/logging/loggers.h"
#include "plugins/logging/protobuf.h"
#include "plugins/logging/wandb_client.h"
#include "plugins/logging/wandb_file.h"

namespace ladon::logging {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::system_clock;

// The numbers of the fields in wandb_internal.proto.
namespace record {
constexpr int history = 2, summary = 3, run = 17, exit = 18, final = 20;
}
namespace run {
constexpr int id = 1, entity = 2, project = 3, config = 4, group = 6, name = 8, tags = 10, start_time = 17;
}
namespace history {
constexpr int step = 2, step_number = 1;
}
/// The entries of a config, of a row and of a summary are alike.
namespace item {
constexpr int list = 1, key = 1, json = 16;
}
constexpr int timestamp_seconds = 1, exit_code = 1, exit_runtime = 2;

/// As Python writes and reads it.
std::string json_number(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  return fmt::format("{}", number);
}

/// JSON has line breaks only between its tokens.
std::string json_line(const Value& value) {
  std::string json = to_json(value);
  std::erase(json, '\n');
  return json;
}

void add_item(Proto& owner, const std::string& key, const std::string& json) {
  owner.message(item::list, Proto().text(item::key, key).text(item::json, json));
}

Proto items_of(const Metrics& metrics) {
  Proto items;
  for (const auto& [name, value] : metrics) add_item(items, name, json_number(value));
  return items;
}

/// A record that sets these values of the summary, and leaves the others.
std::string summary_update(const Metrics& metrics) {
  return Proto().message(record::summary, items_of(metrics)).bytes();
}

/// Empty for a record that is no row. It relies on the order in which this file writes fields.
std::optional<std::int64_t> step_of(std::string_view stored) {
  const auto row = first_message(stored, record::history);
  const auto step = row ? first_message(*row, history::step) : std::nullopt;
  return step ? first_integer(*step, history::step_number) : std::nullopt;
}

/// The items of a row or a summary that this file has written, as a JSON object.
std::string items_as_json(std::string_view items) {
  std::vector<std::string> members;
  while (auto entry = take_message(items, item::list)) {
    const std::string name(take_message(*entry, item::key).value_or(""));
    members.push_back(fmt::format("{}: {}", json_line(name), take_message(*entry, item::json).value_or("null")));
  }
  return "{" + text::join(members, ", ") + "}";
}

/// What stays the same when a run is resumed. It is kept beside the job's other files, so that it is moved aside
/// with them when another job takes the folder.
struct Identity {
  static constexpr int format = 1;
  static constexpr const char* file_name = "wandb-run.yaml";

  static Identity create() {
    constexpr std::string_view alphabet = "abcdefghijklmnopqrstuvwxyz0123456789";
    std::random_device random;
    std::string id(8, ' ');
    for (char& letter : id) letter = alphabet[random() % alphabet.size()];
    return {id, std::chrono::floor<std::chrono::seconds>(Clock::now())};
  }

  static Identity read(const fs::path& folder) {
    const Config fields(load(folder / file_name));
    if (fields.get<int>("format") > format) throw fields["format"].error("a newer ladon wrote this file");
    const auto id = fields.get<std::string>("id");
    if (id.find('/') != std::string::npos) throw fields["id"].error("an id has no '/'");
    return {id, std::chrono::sys_seconds(std::chrono::seconds(fields.get<std::int64_t>("started")))};
  }

  void write(const fs::path& folder) const {
    write_file(folder / file_name,
               to_yaml(Map{{"format", format}, {"id", id}, {"started", started.time_since_epoch().count()}}));
  }

  fs::path run_file(const fs::path& folder) const {
    return folder / "wandb" / fmt::format("offline-run-{:%Y%m%d_%H%M%S}-{}", started, id) / ("run-" + id + ".wandb");
  }

  std::string id;
  std::chrono::sys_seconds started;
};

class Wandb final : public MetricsLogger {
 public:
  struct Options {
    std::optional<std::string> project;
    std::optional<std::string> group;
    std::optional<std::string> name;
    std::optional<std::string> entity;
    std::vector<std::string> tags;
    bool live = false;
    double wait_s = 60;
  };

  /// What the config leaves open comes from the wandb client's variables.
  explicit Wandb(Options options) : options_(std::move(options)) {
    if (this_process::variable("WANDB_MODE") == "disabled") throw Error("WANDB_MODE is disabled");
    if (!options_.project) options_.project = this_process::variable("WANDB_PROJECT").value_or("ladon");
    if (!options_.group) options_.group = this_process::variable("WANDB_RUN_GROUP");
    if (!options_.name) options_.name = this_process::variable("WANDB_NAME");
    if (!options_.entity) options_.entity = this_process::variable("WANDB_ENTITY");
    if (const auto tags = this_process::variable("WANDB_TAGS"); tags && options_.tags.empty())
      options_.tags = text::split(*tags, ',');

    const auto has_up_to = [](const std::string& name, std::size_t longest) {
      return !name.empty() && text::code_points(name).size() <= longest;
    };
    if (!has_up_to(*options_.project, 128) || options_.project->find_first_of("/\\#?%:") != std::string::npos)
      throw ArgumentError("project", "W&B takes a name of 1 to 128 characters, with none of / \\ # ? % :");
    if (!std::ranges::all_of(options_.tags, [&](const std::string& tag) { return has_up_to(tag, 64); }))
      throw ArgumentError("tags", "W&B takes tags of 1 to 64 characters");
    if (!(options_.wait_s >= 0)) throw ArgumentError("wait_s", "expected a number of seconds, 0 or more");
  }

  void start(const Run& run) override {
    const bool continues = run.is_resumed && fs::exists(run.folder / Identity::file_name);
    identity_ = continues ? Identity::read(run.folder) : Identity::create();
    const fs::path file = identity_.run_file(run.folder);
    fs::create_directories(file.parent_path() / "files");

    std::vector<std::string> records{describe_run(run)};
    if (continues && fs::exists(file))
      std::ranges::copy_if(WandbFile::read(file), std::back_inserter(records), [](const std::string& stored) {
        return step_of(stored) || first_message(stored, record::summary);
      });
    file_.emplace(file, records);
    identity_.write(run.folder);
    fs::remove(synced_mark());
    const std::string sync = "wandb sync " + text::shell_quote(file.parent_path().string());
    if (options_.live) {
      client_.emplace(run.folder / "wandb" / "live",
                      "Every row is kept. To upload them once the job has ended: " + sync);
      client_->send(init_arguments(run));
    } else {
      log::info("To upload the metrics to Weights & Biases: " + sync);
    }
  }

  void log(std::int64_t step, const Metrics& metrics) override {
    if (!step_) {
      drop_rows_from(step);
      send_earlier_rows();
    }
    if (step_ == step) {
      file_->remove_last();  // W&B takes one row for a step.
    } else {
      row_.clear();
    }
    step_ = step;
    for (const auto& [name, value] : metrics) row_[name] = value;
    row_["_step"] = static_cast<double>(step);
    row_["_timestamp"] = seconds_since_epoch();
    row_["_runtime"] = std::chrono::duration<double>(Clock::now() - identity_.started).count();

    Proto row;
    row.message(history::step, Proto().integer(history::step_number, step));
    for (const auto& [name, value] : row_) add_item(row, name, json_number(value));
    // With each row, so that a job that is killed has a summary too.
    const std::string stored = Proto().message(record::history, row).bytes();
    file_->add({stored, summary_update(row_)});
    send_row(stored);
  }

  void finish(Outcome outcome, const Metrics& results) override {
    file_->add({summary_update(results)});
    // A job that was stopped has no exit, so wandb does not count its upload as the last.
    if (outcome != Outcome::stopped) add_exit(outcome);
    fs::remove(synced_mark());
    if (!client_) return;

    if (!step_) send_earlier_rows();
    const char* name = outcome == Outcome::finished ? "finished" : outcome == Outcome::failed ? "failed" : "stopped";
    client_->send(fmt::format(R"({{"outcome": "{}", "results": {}}})", name, items_as_json(items_of(results).bytes())));
    const std::chrono::duration<double> wait(options_.wait_s);
    if (client_->await_upload(outcome == Outcome::finished ? wait : std::min(wait, WandbClient::short_wait)))
      write_file(synced_mark(), "");
  }

 private:
  /// `wandb sync` skips a run with this file. It writes one after each upload, even if the job is still running.
  fs::path synced_mark() const { return file_->path().string() + ".synced"; }

  void add_exit(Outcome outcome) {
    Proto exit;
    exit.integer(exit_code, outcome == Outcome::failed ? 1 : 0)
        .integer(exit_runtime, std::chrono::floor<std::chrono::seconds>(Clock::now() - identity_.started).count());
    // `wandb sync` holds the exit back until it sees the final record.
    file_->add({Proto().message(record::exit, exit).bytes(), Proto().message(record::final, Proto()).bytes()});
  }

  std::string init_arguments(const Run& job) const {
    using Name = Codec<std::optional<std::string>>;
    return json_line(Map{{"id", identity_.id},
                         {"entity", Name::write(options_.entity)},
                         {"project", *options_.project},
                         {"group", Name::write(options_.group)},
                         {"name", options_.name.value_or(job.name)},
                         {"tags", List(options_.tags.begin(), options_.tags.end())},
                         {"config", job.config}});
  }

  /// Passes over a record that is no row.
  void send_row(std::string_view stored) {
    auto row = first_message(stored, record::history);
    if (client_ && row && take_message(*row, history::step))
      client_->send(fmt::format(R"({{"row": {}}})", items_as_json(*row)));
  }

  /// The server may lack some, if an earlier start was killed, was offline or could not reach it.
  void send_earlier_rows() {
    if (!client_) return;
    for (const std::string& stored : WandbFile::read(file_->path())) send_row(stored);
  }

  std::string describe_run(const Run& job) const {
    Proto config;
    for (const auto& [name, node] : Config(job.config).items()) add_item(config, name, to_json(node.written()));
    Proto description;
    description.text(run::id, identity_.id)
        .text(run::entity, options_.entity.value_or(""))
        .text(run::project, *options_.project)
        .text(run::group, options_.group.value_or(""))
        .text(run::name, options_.name.value_or(job.name))
        .message(run::config, config)
        .message(run::start_time, Proto().integer(timestamp_seconds, identity_.started.time_since_epoch().count()));
    for (const std::string& tag : options_.tags) description.text(run::tags, tag);
    return Proto().message(record::run, description).bytes();
  }

  void drop_rows_from(std::int64_t step) {
    const fs::path file = file_->path();
    const std::vector<std::string> records = WandbFile::read(file);
    const auto first =
        std::ranges::find_if(records, [&](const std::string& stored) { return step_of(stored) >= step; });
    if (first != records.end()) file_.emplace(file, std::vector(records.begin(), first));
  }

  Options options_;
  Identity identity_;
  std::optional<WandbFile> file_;
  std::optional<std::int64_t> step_;
  Metrics row_;
  std::optional<WandbClient> client_;
};

void describe(Fields& field, Wandb::Options& options) {
  field("project", options.project).help("The run's project; null: WANDB_PROJECT, or ladon");
  field("group", options.group).help("Runs of one group are shown together; null: WANDB_RUN_GROUP");
  field("name", options.name).help("The run's name; null: WANDB_NAME, the config's name, or the run folder's");
  field("entity", options.entity).help("The user or team; null: WANDB_ENTITY, or the one who uploads");
  field("tags", options.tags).help("Labels to filter runs by; none: WANDB_TAGS");
  field("live", options.live).help("Upload the rows while the job runs, through the official client");
  field("wait_s", options.wait_s).help("How long a finished job waits for the rest of a live upload");
}

}  // namespace

void add_wandb(Registry& registry) {
  registry.add<MetricsLogger, Wandb>("ladon.logging.Wandb")
      .alias("wandb")
      .help("Writes the config and the metrics as a run of Weights & Biases, for `wandb sync` or live");
}

}  // namespace ladon::logging
