#include "apps/runner/report/live_page.h"

#include <cstdlib>

#include <ladon/formats.h>

#include "core/process/descriptor.h"
#include "core/sweep/report/page.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

ReportQuery recall_query(const fs::path& sweep) {
  ReportQuery query{{sweep}};
  if (!fs::exists(sweep / LivePage::query_file)) return query;
  const Config stored(load(sweep / LivePage::query_file));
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
  if (writer_ || Refresh::Clock::now() < refresh_.due()) return;
  refresh_.begin();
  if (has_page()) start_writer(false);
  if (!writer_) refresh_.end();
}

bool LivePage::finish(bool creates) {
  if (writer_) writer_->wait();
  writer_.reset();
  if (creates || has_page()) start_writer(true);
  return writer_ && writer_->wait().is_success();
}

bool LivePage::has_page() const {
  std::error_code ignored;
  return fs::exists(sweep_ / page_file, ignored);
}

void LivePage::start_writer(bool is_last) try {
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
  writer_.reset();  // A machine that cannot fork now may be able to later.
}

}  // namespace ladon
