#include "apps/runner/report/live_page.h"

#include <cstdlib>

#include <ladon/formats.h>

#include "core/process/descriptor.h"
#include "core/sweep/report/page.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr const char* query_file = ".ladon/report.json";

ReportQuery recall_query(const fs::path& sweep) {
  ReportQuery query{{sweep}};
  if (!fs::exists(sweep / query_file)) return query;
  const Config stored(load(sweep / query_file));
  for (const Config& line : stored["where"].elements()) query.conditions.push_back(line.written().string());
  for (const Config& line : stored["overrides"].elements()) query.overrides.push_back(line.written().string());
  return query;
}

}  // namespace

void LivePage::remember(const ReportQuery& query) {
  const fs::path file = query.folders[0] / query_file;
  if (query.conditions.empty() && query.overrides.empty()) {
    fs::remove(file);
    return;
  }
  replace_file(file, to_json(Map{{"where", List(query.conditions.begin(), query.conditions.end())},
                                 {"overrides", List(query.overrides.begin(), query.overrides.end())}}));
}

void LivePage::poll() {
  if (writer_ && writer_->try_reap()) {
    writer_.reset();
    refresh_.end();
  }
  if (!writer_ && Refresh::Clock::now() >= refresh_.due()) start_writer(false);
}

void LivePage::finish() {
  if (writer_) writer_->wait();
  start_writer(true);
  if (writer_) writer_->wait();
}

void LivePage::start_writer(bool is_last) try {
  refresh_.begin();
  if (std::error_code ignored; !fs::exists(sweep_ / page_file, ignored)) return refresh_.end();
  writer_.emplace(fork_child("update the report", {}, [&] {
    try {
      Report report = read_runs(recall_query(sweep_));
      // The sweep still holds its folder, but only jobs on a cluster can outlast it.
      if (is_last) report.is_live = report.results.count(JobEntry::State::running) > 0;
      write_page(sweep_ / page_file, report, is_last ? Updates::none : Updates::automatic);
      return EXIT_SUCCESS;
    } catch (const std::exception&) {
      return EXIT_FAILURE;  // The page then says how old it is, and --report says what is wrong.
    }
  }));
} catch (const Error&) {
  refresh_.end();  // A machine that cannot fork now may be able to later.
}

}  // namespace ladon
