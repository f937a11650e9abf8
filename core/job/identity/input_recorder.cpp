#include "core/job/identity/input_recorder.h"

#include <algorithm>
#include <array>
#include <climits>

#include <ladon/job.h>
#include <ladon/log.h>

#include "core/job/identity/data_digest.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// A process runs one rank at a time.
InputRecorder* current_recorder = nullptr;

/// The absolute path without dots, and without a separator at its end.
fs::path plain_path(const fs::path& path) { return (fs::absolute(path) / "").lexically_normal().parent_path(); }

bool lies_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

bool may_name_file(std::string_view text) { return text::is_one_of('.', text) || text::is_one_of('/', text); }

/// People edit these while a job runs, whereas no job writes its own code.
bool is_code(const fs::path& file) {
  constexpr std::array<std::string_view, 9> scripts = {".py", ".sh", ".bash", ".r", ".jl", ".js", ".lua", ".pl", ".rb"};
  std::error_code gone;
  const fs::file_status status = fs::status(file, gone);
  return fs::is_regular_file(status) && ((status.permissions() & fs::perms::owner_exec) != fs::perms::none ||
                                         std::ranges::count(scripts, text::lower(file.extension().string())) > 0);
}

}  // namespace

void declare_data(const fs::path& path) {
  if (InputRecorder* recorder = InputRecorder::current()) recorder->declare(path);
}

InputRecorder* InputRecorder::current() { return current_recorder; }

InputRecorder::InputRecorder(fs::path run_folder, fs::path start_folder)
    : run_folder_(std::move(run_folder)),
      start_folder_(std::move(start_folder)),
      inputs_(JobInputs::read(run_folder_).value_or(JobInputs())),
      saved_files_(inputs_.files),
      saved_declared_(inputs_.declared.size()) {
  current_recorder = this;
}

InputRecorder::~InputRecorder() {
  current_recorder = nullptr;
  for (const auto& [key, named] : named_) {
    if (inputs_.declared.contains(key) || is_code(start_folder_ / key)) continue;
    if (stamp_of_data(start_folder_ / key) == named.stamp) {
      inputs_.files[key] = named.digest;
    } else {
      inputs_.files.erase(key);
      inputs_.changed_midway.erase(Change::file_subject(key));
    }
  }
  save();
}

std::string InputRecorder::key_of(const fs::path& path) const {
  const fs::path whole = plain_path(path);
  return (lies_within(whole, start_folder_) ? whole.lexically_relative(start_folder_) : whole).string();
}

void InputRecorder::declare(const fs::path& path) {
  const std::optional<std::string> digest = digest_of_data(path);
  if (!digest) return;
  const std::scoped_lock lock(mutex_);
  const std::string key = key_of(path);
  inputs_.files[key] = *digest;
  inputs_.declared.insert(key);
  save();
}

void InputRecorder::add_command(const std::vector<std::string>& words) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& word : words) {
    add_named(word, Folders::included);
    if (const std::size_t mark = word.find('='); mark != std::string::npos)
      add_named(word.substr(mark + 1), Folders::included);
    std::string spaced = word;
    std::ranges::replace_if(spaced, [](char c) { return text::is_one_of(c, "\t\n;&|<>()'\",="); }, ' ');
    for (const std::string& piece : text::split(spaced, ' ')) add_named(piece, Folders::ignored);
  }
  save();
}

void InputRecorder::add_config(const Value& config) {
  const std::scoped_lock lock(mutex_);
  std::set<std::string_view> seen;
  add_strings(config, seen);
  save();
}

void InputRecorder::add_strings(const Value& value, std::set<std::string_view>& seen) {
  if (value.is_list()) {
    for (const Value& element : value.list()) add_strings(element, seen);
  } else if (value.is_map()) {
    for (const auto& [key, child] : value.map()) add_strings(child, seen);
  } else if (value.is_string() && may_name_file(value.string()) && seen.insert(value.string()).second) {
    add_named(value.string(), Folders::ignored);
  }
}

void InputRecorder::add_named(const std::string& name, Folders folders) {
  if (name.empty() || name.size() > PATH_MAX || named_.size() >= most_named) return;
  std::error_code absent;
  const fs::file_status status = fs::status(name, absent);
  const bool is_file = fs::is_regular_file(status);
  if (!is_file && (folders == Folders::ignored || !fs::is_directory(status))) return;

  // The run folder holds outputs, unless the job was started in it. A folder around either of the two holds everything.
  const fs::path path = plain_path(name);
  if (lies_within(path, run_folder_) && !lies_within(start_folder_, run_folder_)) return;
  if (lies_within(run_folder_, path) || lies_within(start_folder_, path)) return;

  const std::string key = key_of(path);
  if (named_.contains(key)) return;
  const std::optional<std::string> stamp = stamp_of_data(path);
  const std::optional<std::string> digest = digest_of_data(path);
  if (!digest) return;
  named_[key] = {stamp, *digest};
  if (is_file) inputs_.files[key] = *digest;
}

void InputRecorder::save() {
  if (inputs_.files == saved_files_ && inputs_.declared.size() == saved_declared_) return;
  saved_files_ = inputs_.files;
  saved_declared_ = inputs_.declared.size();
  try {
    inputs_.write(run_folder_);
  } catch (const Error& error) {
    log::warn(error.what());  // The job can go on without this file.
  }
}

}  // namespace ladon
