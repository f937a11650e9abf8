#include "core/sweep/results/group_tables.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/sweep/results/table.h"
#include "core/text/csv.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// "0-2,9", as --rerun takes it.
std::string job_ranges(const Results& results, const JobGroup& group) {
  const auto number = [&](std::size_t place) { return results.rows[group.rows[place]].job.number; };
  Cells ranges;
  for (std::size_t first = 0, last = 0; first < group.rows.size(); first = ++last) {
    while (last + 1 < group.rows.size() && number(last + 1) == number(last) + 1) ++last;
    ranges.push_back(first == last ? std::to_string(number(first)) : fmt::format("{}-{}", number(first), number(last)));
  }
  return text::join(ranges, ",");
}

/// The folder of a setting's first job, and how many jobs follow.
std::string first_folder(const Results& results, const JobGroup& group) {
  const std::string& folder = results.rows[group.rows[0]].job.folder;
  return group.rows.size() > 1 ? fmt::format("{} and {} more", folder, group.rows.size() - 1) : folder;
}

std::string mean_and_deviation(const Summary& summary) {
  if (summary.count == 0) return "";
  return fmt::format("{:.6g}", summary.mean) +
         (std::isnan(summary.deviation) ? "" : fmt::format(" ± {:.3g}", summary.deviation));
}

/// The parameters, followed by the `own` columns, whose names they give way to.
Cells with_parameters(const Groups& groups, const Cells& own) {
  Cells names = own;
  for (const std::string& parameter : groups.parameters)
    names.insert(names.end() - std::ssize(own), unique_name(parameter, "config.", names));
  return names;
}

/// "jobs #0-1 ran before lr changed", for each note that a job of the group has.
std::string notes_of_group(const Results& results, const JobGroup& group) {
  Cells sentences;
  for (const auto& [note, jobs] : results.notes) {
    Attempts own;
    for (const std::size_t row : group.rows) {
      if (const auto job = jobs.find(results.rows[row].job.number); job != jobs.end()) own.insert(*job);
    }
    if (!own.empty()) sentences.push_back(spell_jobs(own) + ' ' + note);
  }
  return text::join(sentences, "; ");
}

}  // namespace

std::string group_table(const Results& results, const Groups& groups, std::size_t most_rows) {
  const auto shown = std::span(groups.groups).first(std::min(groups.groups.size(), most_rows));
  const auto metrics = results.telling_metrics(most_metrics_printed);
  const bool has_gaps = std::ranges::any_of(shown, [](const JobGroup& group) { return !group.left_out.empty(); });
  Cells own = {"n"};
  if (results.has_fronts()) own.emplace_back("front");
  if (!results.spans_folders) own.emplace_back("jobs");
  if (has_gaps) own.emplace_back("left out");
  for (std::size_t i = 0; i < metrics.size(); ++i)
    own.insert(own.begin() + 1 + static_cast<std::ptrdiff_t>(i),
               unique_name(results.metrics[metrics[i]], "metrics.", own));

  std::vector<Cells> rows = {with_parameters(groups, own)};
  Cells folders;
  for (const JobGroup& group : shown) {
    Cells& row = rows.emplace_back();
    for (const Value& value : group.values) row.push_back(brief_value(value));
    row.push_back(std::to_string(group.count));
    for (const std::size_t metric : metrics) row.push_back(mean_and_deviation(group.metrics[metric]));
    if (results.has_fronts()) row.push_back(spell_front(group.front));
    if (results.spans_folders) {
      folders.push_back(first_folder(results, group));
    } else {
      row.push_back(job_ranges(results, group));
    }
    if (has_gaps) row.push_back(group.left_out);
  }
  return align(std::move(rows), folders) + omissions(groups.groups.size(), most_rows, results.metrics.size());
}

std::string group_csv(const Results& results, const Groups& groups) {
  Cells own = {"n"};
  for (const std::string& metric : results.metrics) own.insert(own.end(), {metric + "_mean", metric + "_std"});
  if (results.has_fronts()) own.emplace_back("front");
  own.emplace_back("left_out");
  if (!results.notes.empty()) own.emplace_back("note");
  Cells header = with_parameters(groups, own);
  std::ranges::transform(header, header.begin(), text::csv_cell);

  const auto cell = [](double number) { return std::isnan(number) ? "" : fmt::format("{}", number); };
  std::string csv = text::join(header, ",") + '\n';
  for (const JobGroup& group : groups.groups) {
    Cells row;
    for (const Value& value : group.values) row.push_back(csv_value(value));
    row.push_back(std::to_string(group.count));
    for (const Summary& metric : group.metrics) row.insert(row.end(), {cell(metric.mean), cell(metric.deviation)});
    if (results.has_fronts()) row.push_back(spell_front(group.front));
    row.push_back(text::csv_cell(group.left_out));
    if (!results.notes.empty()) row.push_back(text::csv_cell(notes_of_group(results, group)));
    csv += text::join(row, ",") + '\n';
  }
  return csv;
}

Map group_json(const Results& results, const Groups& groups) {
  const auto or_null = [](double number) { return std::isnan(number) ? Value() : Value(number); };
  List all;
  for (const JobGroup& group : groups.groups) {
    Map values;
    for (std::size_t i = 0; i < group.values.size(); ++i) values.set(groups.parameters[i], group.values[i]);
    Map metrics;
    for (std::size_t i = 0; i < group.metrics.size(); ++i) {
      const auto [count, mean, deviation] = group.metrics[i];
      metrics.set(results.metrics[i], Map{{"n", count}, {"mean", or_null(mean)}, {"std", or_null(deviation)}});
    }
    List jobs;
    for (const std::size_t row : group.rows) {
      const JobEntry& job = results.rows[row].job;
      jobs.push_back(results.spans_folders ? Value(job.folder) : job.number);
    }
    Map entry = {{"values", std::move(values)},
                 {"n", group.count},
                 {"metrics", std::move(metrics)},
                 {"jobs", std::move(jobs)},
                 {"left_out", group.left_out.empty() ? Value() : group.left_out}};
    if (results.has_fronts()) entry.set("front", group.front > 0 ? Value(group.front) : Value());
    all.emplace_back(std::move(entry));
  }

  Value lead;
  if (groups.lead) {
    lead = Map{{"difference", groups.lead->difference},
               {"margin", or_null(groups.lead->margin)},
               {"within_noise", groups.lead->is_known() ? Value(groups.lead->is_within_noise()) : Value()}};
  }
  return {{"replicates", List(results.replicates.begin(), results.replicates.end())},
          {"groups", std::move(all)},
          {"lead", std::move(lead)}};
}

}  // namespace ladon
