#include <map>

#include "apps/python/binding/functions.h"
#include "apps/runner/report/read_runs.h"
#include "core/job/metrics_files.h"

namespace ladon::binding {

Value log_metrics(const Map& arguments) {
  static std::map<std::string, MetricsTable> tables;
  Metrics metrics;
  for (const auto& [name, value] : arguments.find("metrics")->map()) metrics[name.string()] = value.number();
  const std::string& file = arguments.find("file")->string();
  tables.try_emplace(file, file).first->second.add(arguments.find("step")->integer(), metrics);
  return nullptr;
}

Value read_results(const Map& arguments) {
  const std::vector<std::string> folders = strings_of(arguments, "folders");
  const Report report = read_runs({{folders.begin(), folders.end()}, strings_of(arguments, "where"), {}});
  const Results& results = report.results;
  const std::vector<std::string> columns = results.columns();
  List rows;
  for (const Results::Row& row : results.rows) {
    List cells = {row.job.number, name_of(row.job.state)};
    cells.insert(cells.end(), row.values.begin(), row.values.end());
    for (const std::string& name : results.metrics)
      cells.push_back(row.job.metrics.contains(name) ? Value(row.job.metrics.at(name)) : Value());
    cells.emplace_back(std::filesystem::absolute(report.folder_of(row)).lexically_normal().string());
    Map named;
    for (std::size_t i = 0; i < columns.size(); ++i) named.set(columns[i], cells[i]);
    rows.emplace_back(std::move(named));
  }
  List warnings(report.warnings.begin(), report.warnings.end());
  if (!report.disagreement.empty()) warnings.emplace_back(report.disagreement + "; the first counts here");
  return Map{{"rows", std::move(rows)}, {"warnings", std::move(warnings)}};
}

}  // namespace ladon::binding
