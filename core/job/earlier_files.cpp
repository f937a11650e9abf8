#include "core/job/earlier_files.h"

#include <deque>

namespace ladon {
namespace {

namespace fs = std::filesystem;

fs::directory_iterator readable_entries(const fs::path& folder) {
  return fs::directory_iterator(folder, fs::directory_options::skip_permission_denied);
}

bool is_real_folder(const fs::directory_entry& entry) { return !entry.is_symlink() && entry.is_directory(); }

bool is_another_run(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / ".ladon", ignored);
}

/// A sweep may share its folder with its jobs.
bool is_ladons_own(const fs::path& name) {
  return name == ".ladon" || name == "previous" || name == "multirun.yaml" || name == ".submitit";
}

/// Adds what can be moved of the subfolder `name`, and returns whether that is all of it.
bool list_movable(const fs::path& top, const fs::path& name, std::vector<std::string>& names) {
  std::error_code ignored;
  if (!name.empty() && (is_another_run(top / name) || fs::equivalent(top / name, ".", ignored))) return false;
  const std::size_t first = names.size();
  bool is_whole = !name.empty();
  for (const fs::directory_entry& entry : readable_entries(top / name)) {
    const fs::path child = name / entry.path().filename();
    if (is_ladons_own(child)) continue;
    if (!is_real_folder(entry)) {
      names.push_back(child.string());
    } else if (!list_movable(top, child, names)) {
      is_whole = false;
    }
  }
  if (is_whole) {
    names.resize(first);
    names.push_back(name.string());
  }
  return is_whole;
}

}  // namespace

std::vector<std::string> all_run_files(const fs::path& folder) {
  std::vector<std::string> names;
  list_movable(folder, "", names);
  return names;
}

std::vector<std::string> files_written_between(const fs::path& folder, fs::file_time_type begin,
                                               fs::file_time_type end) {
  constexpr std::size_t most_looked_at = 100'000;
  std::vector<std::string> names;
  std::size_t seen = 0;
  for (std::deque<fs::path> pending = {""}; !pending.empty(); pending.pop_front()) {
    for (const fs::directory_entry& entry : readable_entries(folder / pending.front())) {
      if (++seen > most_looked_at) return names;
      const fs::path name = pending.front() / entry.path().filename();
      if (is_ladons_own(name) || entry.is_symlink()) continue;
      if (entry.is_directory()) {
        if (!name.filename().string().starts_with('.') && !is_another_run(entry)) pending.push_back(name);
      } else if (entry.is_regular_file()) {
        std::error_code gone;
        if (const auto time = entry.last_write_time(gone); begin <= time && time <= end) names.push_back(name.string());
      }
    }
  }
  return names;
}

}  // namespace ladon
