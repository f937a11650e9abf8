#include "core/sweep/report/page_data.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <span>

#include <nlohmann/json.hpp>

#include "core/config/tree/difference.h"
#include "core/job/run_folder.h"
#include "core/process/clock.h"
#include "core/process/descriptor.h"
#include "core/sweep/curves/curves.h"
#include "core/sweep/report/log_excerpt.h"
#include "core/sweep/results/groups.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using State = JobEntry::State;
using PageRows = std::span<const Results::Row>;

// Within these limits the page is written quickly, and a browser stays quick.
constexpr std::size_t most_page_jobs = 10'000;
constexpr std::size_t most_jobs_with_curves = 500;
constexpr std::size_t fewest_jobs_with_curves = 30;
constexpr std::uintmax_t curve_bytes_in_all = 32 << 20;
constexpr std::uintmax_t curve_bytes_of_many_jobs = 2 << 20;  // Their configs take the time.
constexpr std::size_t many_jobs = 1000;
constexpr std::size_t points_in_all = 60'000;    // For each metric.
constexpr std::size_t most_compared_values = 8;  // The page has as many colours.
constexpr std::size_t most_points = 600;
constexpr std::size_t log_bytes_in_all = 2 << 20;
constexpr std::size_t most_log_bytes = 4096;
constexpr std::size_t most_full_logs_of_failures = 200;

/// JSON has no number that is not finite, and JavaScript no integer past 2^53, so those go as text.
Json page_value(const Value& value) {
  if (value.is_integer() && std::abs(value.number()) < 0x1p53) return value.integer();
  if (value.is_real() && std::isfinite(value.number())) return value.number();
  return spell_value(value);
}

/// Six digits, which is more than a chart shows.
double rounded_for_chart(double value) {
  const double scale = std::pow(10, 5 - std::floor(std::log10(std::abs(value))));
  return std::isfinite(scale) && scale >= 1 ? std::round(value * scale) / scale : value;
}

/// Moves to the front the best setting for each value of a parameter with few values, since the page compares those.
void put_compared_first(std::vector<JobGroup>& groups, std::size_t parameters) {
  std::set<std::size_t> first_rows;
  for (std::size_t parameter = 0; parameter < parameters; ++parameter) {
    std::map<std::string, std::size_t> best;
    for (const JobGroup& group : groups) best.try_emplace(spell_value(group.values[parameter]), group.rows[0]);
    if (best.size() > most_compared_values) continue;
    for (const auto& [value, row] : best) first_rows.insert(row);
  }
  std::stable_partition(groups.begin(), groups.end(),
                        [&](const JobGroup& group) { return first_rows.contains(group.rows[0]); });
}

/// The jobs whose curves the page has: those of the settings that run, that are compared, and then of the best. A
/// setting's replicates come together, since a band over the luckiest of them would mislead.
std::vector<bool> choose_curves(const Report& report) {
  const std::vector<Results::Row>& rows = report.results.rows;
  Groups all = Groups::of(report.results);
  std::vector<JobGroup>& groups = all.groups;
  put_compared_first(groups, all.parameters.size());
  std::stable_partition(groups.begin(), groups.end(), [&](const JobGroup& group) {
    return std::ranges::any_of(group.rows, [&](std::size_t row) { return rows[row].job.state == State::running; });
  });

  std::vector<bool> is_chosen(rows.size());
  std::size_t chosen = 0;
  std::uintmax_t bytes = 0;
  const std::uintmax_t most_bytes = rows.size() > many_jobs ? curve_bytes_of_many_jobs : curve_bytes_in_all;
  for (const JobGroup& group : groups) {
    if (chosen >= most_jobs_with_curves || (chosen >= fewest_jobs_with_curves && bytes >= most_bytes)) break;
    for (const std::size_t row : std::span(group.rows).first(std::min(group.rows.size(), most_jobs_with_curves))) {
      for (const fs::path& file : Curves::files_of(report.folder_of(rows[row]))) {
        std::error_code gone;
        if (const std::uintmax_t size = fs::file_size(file, gone); !gone) bytes += size;
      }
      is_chosen[row] = true;
      ++chosen;
    }
  }
  return is_chosen;
}

class PageJobs {
 public:
  PageJobs(Report& report, PageRows rows) : report_(report), rows_(rows), has_curves_(choose_curves(report)) {}

  void add_to(Json& page) {
    const auto with_curves = static_cast<std::size_t>(std::ranges::count(has_curves_, true));
    Json jobs = Json::array();
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const Results::Row& row = rows_[i];
      Json job = outcome(row);
      if (has_curves_[i] && row.job.attempts > 0)
        job["curves"] = curves(row, std::min(points_in_all / with_curves, most_points));
      if (const StoredConfig* config = report_.config_of(row)) add_details(job, row, *config);
      jobs.push_back(std::move(job));
    }
    page["jobs"] = std::move(jobs);
    page["jobsWithCurves"] = with_curves;
    page["config"] = first_ != nullptr ? config_changes(Map(), Map(), *first_) : Json::array();
  }

  Readers readers() const { return readers_; }

 private:
  Json outcome(const Results::Row& row) const {
    const JobEntry& entry = row.job;
    Json job = {{"number", entry.number}, {"status", name_of(entry.state)}, {"seconds", entry.seconds},
                {"folder", entry.folder}, {"values", Json::array()},        {"metrics", Json::array()}};
    for (const Value& value : row.values) job["values"].push_back(page_value(value));
    for (const std::string& name : report_.results.metrics)
      job["metrics"].push_back(entry.metrics.contains(name) ? page_value(entry.metrics.at(name)) : Json());
    job["cohort"] = row.cohort;
    if (!entry.error.empty()) job["error"] = entry.error;
    if (entry.state == State::pruned) job["pruning"] = entry.pruning;
    if (!entry.point.empty()) job["isTrial"] = true;
    if (row.latest) job["step"] = row.latest->step;
    if (row.latest && row.latest->objective) job["latest"] = page_value(*row.latest->objective);
    return job;
  }

  Json curves(const Results::Row& row, std::size_t points) const {
    auto [read, warnings] = Curves::of_job(report_.folder_of(row), {points, row.job.state == State::done});
    std::ranges::move(warnings, std::back_inserter(report_.warnings));
    Json all = Json::array();
    for (const Curves::Curve& curve : read) {
      Json numbers = Json::array();
      for (const Curves::Point& point : curve.points) {
        numbers.push_back(page_value(point.step));
        numbers.push_back(rounded_for_chart(point.value));
      }
      all.push_back(Json::array({curve.name, std::move(numbers)}));
    }
    return all;
  }

  static Json config_changes(const Value& choices, const Value& values, const StoredConfig& config) {
    Json changes = Json::array();
    const auto add = [&](const std::string& key, const Value*, const Value* value) {
      changes.push_back(Json::array({key, value != nullptr ? page_value(*value) : Json()}));
    };
    for_each_difference(choices, config.choices, add);
    for_each_difference(values, config.resolved, add);
    return changes;
  }

  void add_details(Json& job, const Results::Row& row, const StoredConfig& config) {
    if (first_ == nullptr) first_ = &config;
    job["config"] = config_changes(first_->choices, first_->resolved, config);

    const bool has_full_log = row.job.state == State::failed && ++failures_ <= most_full_logs_of_failures;
    const std::size_t bytes = has_full_log ? most_log_bytes : std::min(log_bytes_in_all / rows_.size(), most_log_bytes);
    const fs::path folder = report_.folder_of(row);
    const LogExcerpt log = LogExcerpt::of(folder, config, bytes);
    if (!log.file.empty()) job["log"] = Json::array({log.file, log.text});
    if (log.readers == Readers::owner || readers_of(folder / JobRecord::file) == Readers::owner)
      readers_ = Readers::owner;
  }

  Report& report_;
  PageRows rows_;
  std::vector<bool> has_curves_;
  const StoredConfig* first_ = nullptr;  // The others' configs are stored as their changes to this one.
  std::size_t failures_ = 0;
  Readers readers_ = Readers::anyone;
};

}  // namespace

PageData PageData::of(Report& report, Updates updates) {
  const Results& results = report.results;
  const PageRows rows = std::span(results.rows).first(std::min(results.rows.size(), most_page_jobs));
  std::vector<std::string> objectives;
  for (const Objective& objective : results.objectives) {
    if (!objective.metric.empty()) objectives.push_back(objective.metric);
  }
  std::vector<std::string> maximized;
  for (const std::string& name : results.metrics) {
    const auto named = std::ranges::find(results.objectives, name, &Objective::metric);
    if (named != results.objectives.end() ? named->maximizes : Objective::choose({}, {name})[0].maximizes)
      maximized.push_back(name);
  }
  std::vector<std::string> notes;
  for (const auto& [note, jobs] : results.notes) notes.push_back(spell_jobs(jobs) + ' ' + note);

  Json page = {{"title", report.title},
               {"tally", results.tally()},
               {"written", seconds_since_epoch()},
               {"isLive", report.is_live},
               {"isUpdated", updates == Updates::automatic},
               {"fixed", results.fixed},
               {"conditions", report.conditions},
               {"notes", notes},
               {"jobsLeftOut", results.rows.size() - rows.size()},
               {"spansFolders", results.spans_folders},
               {"parameters", results.parameters},
               {"replicates", results.replicates},
               {"logarithmic", results.logarithmic},
               {"metrics", results.metrics},
               {"objectives", objectives},
               {"maximized", maximized}};
  PageJobs jobs(report, rows);
  jobs.add_to(page);
  page["warnings"] = report.warnings;
  return {page.dump(-1, ' ', false, Json::error_handler_t::replace), jobs.readers()};
}

}  // namespace ladon
