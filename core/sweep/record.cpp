#include "core/sweep/record.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/process/clock.h"
#include "core/sweep/sources/replicates.h"
#include "core/text/text.h"

namespace ladon {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Growth, param, values)

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using State = JobEntry::State;

constexpr auto state_names =
    std::to_array<std::string_view>({"unstarted", "queued", "running", "stopped", "failed", "done", "pruned"});

/// Calls `visit` with the name and the member of each field that is stored as it is.
void fields(auto& record, auto visit)
  requires requires { record.tree; }
{
  visit("program", record.program);
  visit("command", record.command);
  visit("cwd", record.cwd);
  visit("config_path", record.config_path);
  visit("config_name", record.config_name);
  visit("config_dir", record.config_dir);
  visit("plugin_configs", record.plugin_configs);
  visit("started_us", record.started_us);
  visit("seed", record.seed);
  visit("overrides", record.overrides);
  visit("params", record.params);
  visit("changes", record.changes);
  visit("has_private_tree", record.has_private_tree);
  visit("growth", record.growth);
  visit("jobs", record.jobs);
  visit("swept", record.swept);
  visit("replicates", record.replicates);
  visit("objectives", record.goal.objectives);
  visit("directions", record.goal.directions);
}

void fields(auto& entry, auto visit)
  requires requires { entry.attempts; }
{
  visit("overrides", entry.overrides);
  visit("point", entry.point);
  visit("folder", entry.folder);
  visit("attempts", entry.attempts);
  visit("started", entry.started);
  visit("timeout_s", entry.timeout_s);
  visit("seconds", entry.seconds);
  visit("error", entry.error);
  visit("pruning", entry.pruning);
  visit("starts_afresh", entry.starts_afresh);
}

/// A field that is absent keeps its default, so that a later release can add one.
auto from(const Json& json) {
  return [&json](const char* name, auto& member) {
    if (json.contains(name)) json[name].get_to(member);
  };
}

auto into(Json& json) {
  return [&json](const char* name, const auto& member) { json[name] = member; };
}

/// Reads the state and the metrics of a JobEntry or an earlier run. False for a state that this release does not know.
bool parse_outcome(const Json& json, auto& run) {
  const auto state = std::ranges::find(state_names, json.at("state").get<std::string>());
  if (state == state_names.end()) return false;
  run.state = static_cast<State>(state - state_names.begin());
  for (const auto& [name, value] : json.at("metrics").items())
    run.metrics[name] = value.is_null() ? NAN : value.template get<double>();
  return true;
}

std::optional<JobEntry> parse_entry(const std::string& line, JobNumber number) {
  try {
    const Json json = Json::parse(line);
    JobEntry entry{number};
    if (!parse_outcome(json, entry)) return std::nullopt;
    fields(entry, from(json));
    for (const Json& run : json.value("earlier", Json::array())) {
      entry.earlier.push_back({.folder = run.at("folder")});
      parse_outcome(run, entry.earlier.back());
    }
    return entry;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void refuse_newer_format(const Json& json, const fs::path& file) {
  if (json.at("format").get<int>() > SweepRecord::format)
    fail({}, fmt::format("a newer ladon wrote '{}'; this one reads format {}", file.string(), SweepRecord::format));
}

/// The lines are split here, not by the reader of users' JSON Lines, because one that a crash has torn is no error.
JobEntry read_entry(const Descriptor& file, JobNumber number) {
  lseek(file.number(), 0, SEEK_SET);
  JobEntry last{number};
  for (const std::string& line : text::split(file.read_all(), '\n')) {
    std::optional<JobEntry> entry = line.empty() ? std::nullopt : parse_entry(line, number);
    if (entry && entry->earlier.size() >= last.earlier.size() + (last.is_final() ? 1 : 0)) last = std::move(*entry);
  }
  return last;
}

/// Release 0.1 had one objective, and recorded no replicates. Only its jobs' points tell a search from a grid.
void complete_older_record(SweepRecord& record, const Json& json, const fs::path& folder) {
  for (const auto& [name, words] :
       {std::pair("objective", &record.goal.objectives), std::pair("direction", &record.goal.directions)}) {
    if (const std::string word = json.value(name, ""); !word.empty() && words->empty()) words->push_back(word);
  }
  if (json.contains("replicates")) return;
  const fs::path first = folder / SweepRecord::jobs_folder / "0.jsonl";
  if (fs::exists(first) && read_entry(Descriptor::open(first, O_RDONLY), 0).point.empty())
    record.replicates = swept_replicates({usual_replicate}, record.swept);
}

}  // namespace

bool SweepRecord::is_in(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / file, ignored);
}

void SweepRecord::refuse_newer(const fs::path& folder) try {
  refuse_newer_format(Json::parse(read_file(folder / file)), folder / file);
} catch (const Json::exception&) {
  return;
}

SweepRecord SweepRecord::read(const fs::path& folder) {
  if (!is_in(folder))
    fail({}, fmt::format("'{}' is not the folder of a sweep", folder.string()), {fmt::format("it has no {}", file)});
  try {
    const Json json = Json::parse(read_file(folder / file));
    refuse_newer_format(json, folder / file);
    SweepRecord record{json.at("program")};
    fields(record, from(json));
    complete_older_record(record, json, folder);
    record.version_base = json.value("version_base", "");
    if (json.contains("script")) record.script = read_yaml(decode_source(json["script"], (folder / file).string()));
    for (const auto& [identity, source] : json.at("tree").items())
      record.tree[identity] = decode_source(source.at("text"), source.at("name"));
    return record;
  } catch (const Json::exception& error) {
    fail({}, fmt::format("'{}' is damaged", (folder / file).string()), {error.what()});
  }
}

void SweepRecord::write(const fs::path& folder) const {
  Json json = {{"format", format}, {"version_base", version_base}, {"tree", Json::object()}};
  fields(*this, into(json));
  if (!script.is_null()) json["script"] = to_yaml(script);  // JSON lacks some of a config's keys and values.
  // Release 0.1 reads the goal from these two.
  json["objective"] = goal.objectives.empty() ? "" : goal.objectives[0];
  json["direction"] = goal.direction_of(0);
  for (const auto& [identity, source] : tree) {
    // A file whose name is not UTF-8 cannot be named by a config.
    if (text::find_invalid_utf8(identity + source->name) == std::string::npos)
      json["tree"][identity] = {{"name", source->name}, {"text", source->text}};
  }
  try {
    write_file(folder / file, json.dump(1) + '\n');
  } catch (const Json::type_error&) {
    fail({}, "a sweep's command line and working folder must be UTF-8 text");
  }
}

bool JobEntry::is_overdue() const { return timeout_s > 0 && seconds_since_epoch() >= started + timeout_s; }

std::string JobEntry::overdue_error() const { return fmt::format("it ran past its time limit of {} s", timeout_s); }

std::string_view name_of(State state) { return state_names[static_cast<std::size_t>(state)]; }

JobFile::JobFile(const fs::path& sweep, JobNumber number)
    : number_(number),
      file_(Descriptor::open(sweep / SweepRecord::jobs_folder / fmt::format("{}.jsonl", number),
                             O_RDWR | O_CREAT | O_APPEND)) {}

JobEntry JobFile::read() const { return read_entry(file_, number_); }

void JobFile::append(const JobEntry& entry) const {
  Json json = {{"state", name_of(entry.state)}, {"metrics", entry.metrics}};
  fields(entry, into(json));
  for (const auto& [state, metrics, folder] : entry.earlier)
    json["earlier"].push_back({{"state", name_of(state)}, {"metrics", metrics}, {"folder", folder}});
  char last = '\n';
  if (const off_t size = lseek(file_.number(), 0, SEEK_END); size > 0)
    std::ignore = pread(file_.number(), &last, 1, size - 1);
  file_.write_all((last == '\n' ? "" : "\n") + json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

void JobFile::start_over(const JobEntry& entry) const {
  if (ftruncate(file_.number(), 0) != 0) fail_with_errno("write the record of a job");
  append(entry);
}

void JobFile::lock() const {
  // Any other failure means a file system without locks. There the job runs unguarded.
  while (flock(file_.number(), LOCK_EX) != 0 && errno == EINTR) {
  }
}

void for_each_job(const fs::path& sweep, const std::function<void(JobEntry)>& visit) {
  const fs::path folder = sweep / SweepRecord::jobs_folder;
  std::error_code error;
  const fs::directory_iterator items(folder, error);
  if (error && error != std::errc::no_such_file_or_directory)
    throw Error(fmt::format("cannot list '{}': {}", folder.string(), error.message()));
  for (const fs::directory_entry& item : items) {
    const std::optional<JobNumber> number = text::parse<JobNumber>(item.path().stem().string());
    if (!number || item.path().extension() != ".jsonl") continue;

    const Descriptor file = Descriptor::open(item, O_RDONLY);
    JobEntry entry = read_entry(file, *number);
    if (entry.state == State::running && flock(file.number(), LOCK_SH | LOCK_NB) == 0) {
      entry = read_entry(file, *number);  // It may just have ended.
      if (entry.state == State::running) entry.state = State::stopped;
    }
    if (entry.state != State::unstarted) visit(std::move(entry));
  }
}

}  // namespace ladon
