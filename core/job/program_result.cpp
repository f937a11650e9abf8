#include "core/job/program_result.h"

#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/files.h>
#include <ladon/log.h>

#include "core/job/metrics_files.h"
#include "core/text/text.h"

namespace ladon {

namespace fs = std::filesystem;

ProgramResult::ProgramResult(fs::path folder) : folder_(std::move(folder)) {
  const fs::path file = folder_ / results_file;
  if (!fs::exists(file)) return;
  // Some file systems keep whole seconds, so a quick retry could otherwise leave the file's time as it is.
  std::error_code not_the_owner;
  fs::last_write_time(file, fs::last_write_time(file) - std::chrono::seconds(2), not_the_owner);
  earlier_time_ = fs::last_write_time(file);
}

Metrics ProgramResult::take() const try {
  const fs::path file = folder_ / results_file;
  if (!fs::exists(file)) return {};
  if (fs::last_write_time(file) == earlier_time_) {
    set_earlier_file_aside();
    return {};
  }
  ResultsFile results = ResultsFile::read(file);
  for (const Diagnostic& doubt : results.doubts) log::warn(doubt.str());
  if (!results.is_flat_numbers) {
    fs::copy_file(file, folder_ / "metrics.original.json", fs::copy_options::overwrite_existing);
    log::info("metrics.json keeps only flat numbers; the program's own file is now metrics.original.json");
  }
  return std::move(results.metrics);
} catch (const ConfigError& error) {
  throw Error(error.diagnostic());  // The job has failed; its config is not at fault.
}

void ProgramResult::set_earlier_file_aside() const {
  if (text::trim(read_file(folder_ / results_file)) == "{}") return;
  std::string name = "metrics.earlier.json";
  for (int number = 2; fs::exists(folder_ / name); ++number) name = fmt::format("metrics.earlier-{}.json", number);
  fs::rename(folder_ / results_file, folder_ / name);
  log::warn("This attempt has written no metrics.json, so it has no result; an earlier attempt's file is now " + name);
}

}  // namespace ladon
