#include "core/job/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <thread>

#include <fmt/format.h>

#include <ladon/codec.h>
#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/job/command_script.h"
#include "core/job/earlier_files.h"
#include "core/job/identity/code_record.h"
#include "core/job/identity/job_inputs.h"
#include "core/job/job_status.h"
#include "core/process/descriptor.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* private_folder = ".ladon";

/// Marks a folder that was empty when ladon took it, and was not the working folder.
constexpr const char* own_folder_mark = ".ladon/own-folder";
constexpr const char* start_mark = ".ladon/started";
constexpr const char* end_mark = ".ladon/ended";
constexpr const char* script_file = "cmd.sh";

const char* lock_file(RunFolder::Holder holder) {
  return holder == RunFolder::Holder::job ? ".ladon/job.lock" : ".ladon/sweep.lock";
}

/// Returns whether this call has made the folder. If several processes race, that is true for only one.
bool create(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder.parent_path(), error);
  const bool created = !error && fs::create_directory(folder, error);
  if (error) throw Error(fmt::format("cannot create the folder '{}': {}", folder.string(), error.message()));
  return created;
}

fs::path create_run_folder(const fs::path& wanted, RunFolder::Naming naming) {
  fs::path named = fs::absolute(wanted).lexically_normal();
  if (!named.has_filename()) named = named.parent_path();
  fs::path folder = named;
  for (int suffix = 1; !create(folder) && naming == RunFolder::Naming::by_clock; ++suffix) {
    folder = fmt::format("{}_{}", named.string(), suffix);
  }
  const bool is_own = fs::is_empty(folder) && !fs::equivalent(folder, ".");
  create(folder / private_folder);
  if (is_own) replace_file(folder / own_folder_mark, "");
  return folder;
}

/// The ranks of a run that was killed hold the lock until they are gone too, which takes a moment.
FileLock lock(const fs::path& folder, RunFolder::Holder holder) {
  constexpr auto patience = 2s;
  constexpr auto pause = 20ms;
  for (auto waited = 0ms; waited < patience; waited += pause) {
    if (std::optional<FileLock> held = FileLock::try_lock(folder / lock_file(holder))) return std::move(*held);
    std::this_thread::sleep_for(pause);
  }
  fail({}, fmt::format("another ladon is running in '{}'", folder.string()),
       {fmt::format("wait for it, or choose another folder with hydra.{}.dir",
                    holder == RunFolder::Holder::job ? "run" : "sweep")});
}

}  // namespace

std::optional<JobRecord> JobRecord::read(const fs::path& folder,
                                         const std::function<Value(const fs::path&)>& load_file) {
  std::error_code ignored;
  if (!fs::exists(folder / JobRecord::file, ignored)) return std::nullopt;
  const Value stored = load_file(folder / JobRecord::file);
  const Config fields(stored);
  if (fields.get<int>("format") > format) {
    throw fields["format"].error(fmt::format("a newer ladon wrote this run folder; this one reads format {}", format));
  }
  JobRecord record{fields["config"].written()};
  record.started += std::chrono::microseconds(fields.get<std::int64_t>("started_us"));
  // As written: a ${...} in an argument is text here.
  for (const Config& word : fields["command"].elements()) {
    if (!word.written().is_string()) throw word.error("expected a string");
    record.command.push_back(word.written().string());
  }
  if (const Value* script = stored.map().find("script")) record.script = *script;
  if (!record.root.is_map()) throw fields["config"].error("expected a map");
  return record;
}

void JobRecord::write(const fs::path& folder, const fs::path& working_folder, Readers readers) const {
  const auto start = std::chrono::duration_cast<std::chrono::microseconds>(started.time_since_epoch());
  Map fields = {{"format", format}, {"started_us", start.count()}, {"command", List(command.begin(), command.end())}};
  if (!script.is_null()) fields.set("script", script);
  fields.set("config", root);
  write_file_for(readers, folder / JobRecord::file, to_yaml(std::move(fields)));

  replace_file(folder / script_file, command_script(command, working_folder));
  std::error_code ignored;  // Not every file system has permissions.
  fs::permissions(folder / script_file, fs::perms::owner_exec, fs::perm_options::add, ignored);
}

bool RunFolder::is_taken(const fs::path& folder, Holder holder) {
  const fs::path file = folder / lock_file(holder);
  if (!fs::exists(file)) return false;
  return flock(Descriptor::open(file, O_RDONLY).number(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

RunFolder::RunFolder(const fs::path& wanted, Naming naming, Holder holder)
    : path_(create_run_folder(wanted, naming)), lock_(lock(path_, holder)) {}

std::optional<fs::file_time_type> RunFolder::checkpoint_time() const {
  const fs::path last = path_ / checkpoint;
  return recover_folder(last) ? std::optional(fs::last_write_time(last)) : std::nullopt;
}

std::optional<fs::path> RunFolder::move_aside(const std::vector<std::string>& names) const {
  std::optional<fs::path> aside;
  for (const std::string& name : names) {
    if (!fs::exists(path_ / name)) continue;
    for (int number = 1; !aside; ++number) {
      if (const fs::path folder = path_ / "previous" / std::to_string(number); create(folder)) aside = folder;
    }
    fs::create_directories((*aside / name).parent_path());
    fs::rename(path_ / name, *aside / name);
  }
  return aside;
}

std::optional<fs::path> RunFolder::move_description_aside(std::vector<std::string> names) const {
  names.emplace_back(script_file);
  std::optional<fs::path> aside = move_aside(names);
  // The record is copied rather than moved, so that a crash cannot leave a checkpoint without a record.
  if (aside && fs::exists(path_ / JobRecord::file)) {
    create(*aside / private_folder);
    fs::copy_file(path_ / JobRecord::file, *aside / JobRecord::file);
    if (fs::exists(path_ / JobStatus::file)) fs::copy_file(path_ / JobStatus::file, *aside / JobStatus::file);
    if (JobInputs::read(path_)) fs::copy_file(path_ / JobInputs::file, *aside / JobInputs::file);
    if (CodeRecord(path_ / CodeRecord::of_job).latest())
      fs::copy(path_ / CodeRecord::of_job, *aside / CodeRecord::of_job);
  }
  // The app's own reports stay, since the job goes on, and are copied, since it may write them again.
  if (aside && fs::exists(path_ / own_folder_mark)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
      if (entry.is_regular_file() && entry.path().extension() == ".json")
        fs::copy_file(entry, *aside / entry.path().filename());
    }
  }
  return aside;
}

std::optional<fs::path> RunFolder::clear(std::vector<std::string> names) const {
  if (!fs::exists(path_ / JobRecord::file)) return move_description_aside(std::move(names));
  if (fs::exists(path_ / own_folder_mark)) return move_description_aside(all_run_files(path_));

  // A run that was killed has no end mark, and one of release 0.1 has neither.
  const auto begin = fs::last_write_time(path_ / (fs::exists(path_ / start_mark) ? start_mark : JobRecord::file));
  const auto end = fs::exists(path_ / end_mark) ? fs::last_write_time(path_ / end_mark) : fs::file_time_type::max();
  std::optional<fs::path> aside = move_description_aside(std::move(names));
  if (!aside) return aside;
  for (const std::string& name : files_written_between(path_, begin, end)) {
    fs::create_directories((*aside / name).parent_path());
    fs::copy_file(path_ / name, *aside / name);
  }
  fs::remove(path_ / start_mark);
  return aside;
}

void RunFolder::mark_start() const {
  if (fs::exists(path_ / own_folder_mark)) return;
  if (!fs::exists(path_ / start_mark)) replace_file(path_ / start_mark, "");
  fs::remove(path_ / end_mark);
}

void RunFolder::mark_end() const noexcept try {
  if (fs::exists(path_ / start_mark)) replace_file(path_ / end_mark, "");
} catch (const std::exception&) {
  return;  // The run then counts as killed, and more is copied.
}

void RunFolder::move_back(const fs::path& aside) const {
  const std::vector<fs::path> moved(fs::recursive_directory_iterator(aside), {});
  for (const fs::path& file : moved) {
    if (fs::is_regular_file(file)) fs::rename(file, path_ / file.lexically_relative(aside));
  }
  fs::remove_all(aside);
  std::error_code not_empty;
  fs::remove(aside.parent_path(), not_empty);
}

}  // namespace ladon
