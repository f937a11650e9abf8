#include "core/sweep/report/run_search.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/job/run_folder.h"
#include "core/sweep/record.h"
#include "core/sweep/report/page.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

class RunSearch {
 public:
  explicit RunSearch(std::vector<Diagnostic>& faults) : faults_(faults) {}

  /// Returns whether there is a run or a fault in the folder or below it.
  bool visit(const fs::path& folder) {
    struct stat status{};
    if (stat(folder.c_str(), &status) != 0) return note(folder, std::generic_category().message(errno));
    if (!S_ISDIR(status.st_mode)) return note(folder, "it is a file, and not a folder");
    if (!seen_.emplace(status.st_dev, status.st_ino).second) return true;

    std::error_code error;
    if (fs::exists(folder / JobRecord::file, error) || SweepRecord::is_in(folder)) {
      runs_.push_back(folder);
      return true;
    }
    if (error) return note(folder, error.message());
    if (fs::exists(folder / ".ladon", error)) return note(folder, "its .ladon has neither sweep.json nor job.yaml");
    if (fs::exists(folder / "multirun.yaml", error) || fs::exists(folder / ".hydra", error))
      return note(folder, "it has no .ladon, so it is not a run that ladon started");
    return visit_children(folder);
  }

  std::vector<fs::path> runs() && { return std::move(runs_); }

 private:
  bool visit_children(const fs::path& folder) {
    std::error_code error;
    std::vector<fs::path> children;
    for (fs::directory_iterator item(folder, error); item != fs::directory_iterator(); item.increment(error)) {
      std::error_code dangling;
      if (item->is_directory(dangling) && !item->path().filename().string().starts_with('.'))
        children.push_back(item->path().lexically_normal());
    }
    if (error) return note(folder, error.message());
    // Links come last, so that a run goes by its own name and not by one such as `latest`.
    std::ranges::sort(children);
    std::stable_partition(children.begin(), children.end(),
                          [&](const fs::path& child) { return !fs::is_symlink(child, error); });
    bool has_any = false;
    for (const fs::path& child : children) has_any |= visit(child);
    return has_any;
  }

  bool note(const fs::path& folder, const std::string& reason) {
    faults_.push_back({.message = fmt::format("cannot read '{}'", text::printable(folder)), .notes = {reason}});
    return true;
  }

  std::vector<Diagnostic>& faults_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  std::vector<fs::path> runs_;
};

}  // namespace

std::vector<fs::path> find_runs(const std::vector<fs::path>& folders, std::vector<Diagnostic>& faults) {
  RunSearch search(faults);
  for (const fs::path& folder : folders) {
    // A shell's pattern also matches the page of an earlier report.
    if ((folders.size() > 1 && folder.filename() == page_file) || search.visit(folder)) continue;
    faults.push_back(
        {.message = fmt::format("'{}' is not the folder of a sweep or a job", text::printable(folder)),
         .notes = {fmt::format("neither it nor a folder below it has {} or .ladon/job.yaml", SweepRecord::file)}});
  }
  return std::move(search).runs();
}

}  // namespace ladon
