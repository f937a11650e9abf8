#include "core/sweep/results/job_notes.h"

#include <fcntl.h>

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ladon/files.h>

#include "core/job/identity/job_inputs.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

fs::path notes_file(const fs::path& sweep) { return sweep / SweepRecord::jobs_folder / "notes.jsonl"; }

/// One job can have the same note for two attempts, and then the later counts.
JobNotes read_kept_notes(const fs::path& sweep) {
  JobNotes notes;
  if (!fs::exists(notes_file(sweep))) return notes;
  for (const std::string& line : text::split(read_file(notes_file(sweep)), '\n')) {
    if (line.empty()) continue;
    try {
      const nlohmann::json json = nlohmann::json::parse(line);
      for (const auto& [job, attempt] : json.at("jobs").get<Attempts>()) notes[json.at("note")][job] = attempt;
    } catch (const nlohmann::json::exception&) {
      continue;  // A crash has torn this line.
    }
  }
  return notes;
}

/// Each input counts as it was for the job that started last.
void add_notes_on_inputs(const fs::path& sweep, std::vector<const JobEntry*> jobs, JobNotes& notes) {
  std::ranges::sort(jobs, std::greater(), &JobEntry::started);
  JobInputs::Digests latest;
  for (const JobEntry* job : jobs) {
    const JobInputs inputs = JobInputs::read(sweep / job->folder).value_or(JobInputs());
    const auto compare = [&](const std::string& subject, const std::string& digest) {
      if (latest.try_emplace(subject, digest).first->second != digest)
        notes[ran_before_change(subject)][job->number] = job->attempts;
    };
    for (const auto& [name, digest] : inputs.variables) compare(Change::variable_subject(name), digest);
    for (const auto& [path, digest] : inputs.files) compare(Change::file_subject(path), digest);
    for (const std::string& subject : inputs.changed_midway)
      notes[fmt::format("went on from a checkpoint after {} changed", subject)][job->number] = job->attempts;
  }
}

}  // namespace

void keep_job_notes(const fs::path& sweep, const JobNotes& notes) {
  JobNotes kept = read_kept_notes(sweep);
  std::string lines;
  for (auto [note, jobs] : notes) {
    const Attempts& known = kept[note];
    std::erase_if(jobs,
                  [&](const auto& job) { return known.contains(job.first) && known.at(job.first) == job.second; });
    if (jobs.empty()) continue;
    const nlohmann::json line = {{"note", note}, {"jobs", jobs}};
    lines += '\n' + line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
  if (!lines.empty()) Descriptor::open(notes_file(sweep), O_WRONLY | O_CREAT | O_APPEND).write_all(lines + '\n');
}

JobNotes find_job_notes(const fs::path& sweep, const std::vector<JobEntry>& jobs) {
  Attempts done;
  std::vector<const JobEntry*> finished;
  for (const JobEntry& job : jobs) {
    if (job.state != JobEntry::State::done) continue;
    done[job.number] = job.attempts;
    finished.push_back(&job);
  }
  JobNotes notes = read_kept_notes(sweep);
  for (auto& [note, noted] : notes)
    std::erase_if(noted,
                  [&](const auto& job) { return !done.contains(job.first) || done.at(job.first) != job.second; });
  // The inputs in such a job's folder are no longer those of its result.
  std::erase_if(finished, [&](const JobEntry* job) { return notes[ran_outside_sweep].contains(job->number); });
  add_notes_on_inputs(sweep, std::move(finished), notes);
  std::erase_if(notes, [](const auto& note) { return note.second.empty(); });
  return notes;
}

std::string ran_before_change(const std::string& subject) { return fmt::format("ran before {} changed", subject); }

std::string spell_jobs(const Attempts& jobs) {
  constexpr std::size_t most_ranges = 8;
  std::vector<std::string> ranges;
  auto job = jobs.begin();
  while (job != jobs.end() && ranges.size() < most_ranges) {
    const JobNumber first = job->first;
    JobNumber last = first;
    for (++job; job != jobs.end() && job->first == last + 1; ++job) ++last;
    ranges.push_back(first == last ? fmt::format("#{}", first) : fmt::format("#{}-{}", first, last));
  }
  const std::string rest = job == jobs.end() ? "" : fmt::format(" and {} more", std::distance(job, jobs.end()));
  return (jobs.size() == 1 ? "job " : "jobs ") + text::join(ranges, ", ") + rest;
}

}  // namespace ladon
