#include "core/sweep/report.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <iostream>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ladon/formats.h>

#include "core/config/python/spelling.h"
#include "core/sweep/curves.h"
#include "core/text/text.h"
#include "page_assets.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

// Within these limits a browser stays quick.
constexpr std::size_t most_page_rows = 5000;
constexpr std::size_t most_curves = 500;
constexpr std::size_t points_in_all = 60'000;  // For each metric.
constexpr std::size_t most_points = 600;

std::string escape(std::string_view content) {
  std::string out;
  for (const char c : content) out += text::is_one_of(c, "&<>\"'") ? fmt::format("&#{};", int{c}) : std::string(1, c);
  return out;
}

/// JSON that cannot end its script element, without the indentation.
std::string embed(const Value& data) {
  std::string out;
  for (const std::string& line : text::split(to_json(data), '\n')) out += text::trim(line);
  return text::replace_all(out, "<", "\\u003c");
}

/// A job's curves for the page's script. Each is its name and one list: step, value, step, value and so on.
List curve_data(const fs::path& folder, const Curves::Options& options) {
  const auto [curves, warnings] = Curves::of_job(folder, options);
  for (const std::string& warning : warnings) std::cerr << "warning: " + warning + '\n';
  List data;
  for (const auto& [name, points] : curves) {
    List numbers;
    for (const auto& [step, value] : points)
      numbers.insert(numbers.end(), {step, *python::parse_float(fmt::format("{:.6g}", value))});
    data.emplace_back(List{name, std::move(numbers)});
  }
  return data;
}

std::string brief(const Value& value) {
  return value.is_real() ? fmt::format("{:.5g}", value.number()) : spell_value(value);
}

std::string cell(const Value& value) {
  return value.is_number() ? fmt::format(R"(<td class="number" data-value="{0}" title="{0}">{1}</td>)",
                                         spell_value(value), brief(value))
                           : fmt::format("<td>{}</td>", escape(brief(value)));
}

std::string duration_cell(double seconds) {
  if (seconds == 0) return "<td></td>";
  const std::string shown = seconds < 100    ? fmt::format("{:.2f} s", seconds)
                            : seconds < 6000 ? fmt::format("{:.1f} min", seconds / 60)
                                             : fmt::format("{:.1f} h", seconds / 3600);
  return fmt::format(R"(<td class="number" data-value="{}">{}</td>)", seconds, shown);
}

std::string table(const Results& results, std::span<const Results::Row> rows) {
  std::vector<std::string> columns = results.columns();
  columns.insert(columns.end() - 1, "time");
  std::string html = "<table><thead><tr>";
  for (const std::string& name : columns)
    html += fmt::format(R"(<th scope="col"><button>{}</button></th>)", escape(name));
  html += "</tr></thead><tbody>\n";
  for (const auto& [job, values, front] : rows) {
    const std::string error =
        job.error.empty() ? "" : fmt::format(R"(<small title="{0}">{0}</small>)", escape(job.error));
    html += fmt::format(R"(<tr tabindex="0">{0}<td><span class="state {1}">{1}</span></td>)", cell(job.number),
                        name_of(job.state));
    for (const Value& value : values) html += cell(value);
    for (const std::string& name : results.metrics)
      html += job.metrics.contains(name) ? cell(job.metrics.at(name)) : "<td></td>";
    html += fmt::format("{}<td>{}{}</td></tr>\n", duration_cell(job.seconds), escape(job.folder), error);
  }
  return html + "</tbody></table>";
}

std::string summary(const Results& results) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  std::string html = fmt::format("<p>{} &middot; as of {:%Y-%m-%d %H:%M}</p>", results.tally(), local);
  if (!results.fixed.empty())
    html += fmt::format("<p>All jobs have <code>{}</code></p>", escape(text::join(results.fixed, " ")));
  for (const auto& [note, jobs] : results.notes)
    html += fmt::format("<p>Note: {} {}.</p>", spell_jobs(jobs), escape(note));
  if (results.rows.size() > most_page_rows)
    html += fmt::format("<p>The page has the best {} jobs, and results.csv has all.</p>", most_page_rows);
  const Results::Row* best = results.best();
  if (best == nullptr || results.total == 1) return html;

  const auto item = [](const std::string& name, const Value& value) {
    return fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", escape(name), escape(brief(value)));
  };
  html += "<dl>" + item((results.objectives[0].maximizes ? "highest " : "lowest ") + results.objectives[0].metric,
                        best->job.metrics.at(results.objectives[0].metric));
  html += item("job", best->job.number);
  for (std::size_t i = 0; i < best->values.size(); ++i) html += item(results.parameters[i], best->values[i]);
  return html + "</dl>";
}

/// The data that the page's script draws. Its jobs are in the order of the table's rows.
Value chart_data(const Results& results, std::span<const Results::Row> rows) {
  const std::size_t points =
      std::min(points_in_all / std::clamp<std::size_t>(rows.size(), 1, most_curves), most_points);
  List jobs;
  for (const auto& [job, values, front] : rows) {
    List spelled;
    for (const Value& value : values)
      spelled.push_back(value.is_number() && std::isfinite(value.number()) ? value : Value(spell_value(value)));
    List metrics;
    for (const std::string& name : results.metrics)
      metrics.emplace_back(job.metrics.contains(name) ? job.metrics.at(name) : NAN);
    List curves;
    if (jobs.size() < most_curves && job.attempts > 0)
      curves = curve_data(results.folder / job.folder, {points, job.state == JobEntry::State::done});
    jobs.emplace_back(Map{{"number", job.number},
                          {"values", std::move(spelled)},
                          {"metrics", std::move(metrics)},
                          {"curves", std::move(curves)}});
  }
  return Map{{"parameters", List(results.parameters.begin(), results.parameters.end())},
             {"metrics", List(results.metrics.begin(), results.metrics.end())},
             {"isRanked", results.best() != nullptr},
             {"maximizes", results.objectives[0].maximizes},
             {"mostCurves", most_curves},
             {"jobs", std::move(jobs)}};
}

}  // namespace

std::string report_page(const Results& results) {
  const auto rows = std::span(results.rows).first(std::min(results.rows.size(), most_page_rows));
  const fs::path folder = fs::absolute(results.folder).lexically_normal();
  const fs::path nearby = folder.lexically_proximate(fs::current_path());
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{title}</h1>{summary}</header>
<section id="jobs"><h2>Jobs <small>Click a heading to sort, and a row to mark its job in the charts.</small></h2>
<div class="frame">{table}</div></section>
<section id="parameters" hidden><h2><select aria-label="Metric"></select> against
<select id="against" aria-label="Against"><option>each parameter</option></select>
<label><input type="checkbox"> log scale</label></h2><div class="charts"></div></section>
<section id="curves" hidden><h2>Curves <small></small> <label><input type="checkbox"> log scale</label></h2>
<div class="charts"></div></section>
<div id="tip" hidden></div>
<script id="data" type="application/json">{data}</script>
<script>{script}</script>
</body>
</html>
)",
                     fmt::arg("title", escape((nearby.string().starts_with('.') ? folder : nearby).string())),
                     fmt::arg("style", page::style), fmt::arg("summary", summary(results)),
                     fmt::arg("table", table(results, rows)), fmt::arg("data", embed(chart_data(results, rows))),
                     fmt::arg("script", page::script));
}

}  // namespace ladon
