#include "apps/runner/sweep/preview.h"

#include <algorithm>
#include <iostream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/runner/command/command.h"
#include "apps/runner/job/check.h"
#include "apps/runner/sweep/search.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// Each fault once, with the jobs that have it.
class Findings {
 public:
  void add(const Diagnostic& fault, const SweepPlan::Sample* job) {
    // A bad override in a sweep is quoted as the job has it, so its origin differs while the fault does not.
    const bool is_in_file = fault.origin.source && fault.origin.source->kind == Source::Kind::file;
    const std::string identity = fault.key + '\n' + fault.message + '\n' + (is_in_file ? fault.origin.str() : "");
    if (findings_.size() == most_kept && !places_.contains(identity)) {
      is_cut_ = true;
      return;
    }
    const auto [place, is_new] = places_.try_emplace(identity, findings_.size());
    if (is_new) findings_.push_back({fault, job != nullptr ? text::printable(text::join(job->overrides, " ")) : ""});
    Finding& finding = findings_[place->second];
    if (job == nullptr || (finding.count > 0 && finding.last == job->number)) return;
    finding.last = job->number;
    if (finding.count++ < most_named) finding.jobs.push_back(fmt::format("#{}", job->number));
  }

  /// A search's jobs are not known beforehand, so those that were checked have no numbers.
  std::vector<Fault> faults(std::uint64_t checked, bool has_numbers) const {
    std::vector<Fault> faults;
    for (const auto& [fault, example, jobs, count, last] : findings_) {
      std::vector<std::string>& notes = faults.emplace_back(Fault{fault}).diagnostic.notes;
      if (count == 0) continue;
      if (count == checked && checked > 1) {
        notes.emplace_back("in every job");
      } else if (!has_numbers) {
        notes.push_back("in a trial with " + example);
      } else if (count == 1) {
        notes.push_back(fmt::format("in job {} : {}", jobs[0], example));
      } else {
        notes.push_back(fmt::format("in {} of {} jobs: {}{}; the first has {}", count, checked, fmt::join(jobs, ", "),
                                    count > most_named ? ", ..." : "", example));
      }
    }
    if (is_cut_) faults.back().diagnostic.notes.emplace_back("further faults are not listed");
    return faults;
  }

 private:
  static constexpr std::size_t most_kept = 200;
  static constexpr std::uint64_t most_named = 8;

  struct Finding {
    Diagnostic fault;
    std::string example;
    std::vector<std::string> jobs;
    std::uint64_t count = 0;
    JobNumber last = 0;
  };

  std::vector<Finding> findings_;
  std::map<std::string, std::size_t> places_;
  bool is_cut_ = false;
};

}  // namespace

void in_job(const SweepPlan::Sample& job, const std::function<void()>& action) {
  try {
    action();
  } catch (const ConfigError& error) {
    Diagnostic fault = error.diagnostic();
    fault.notes.push_back("in job " + text::printable(job_line(job.number, job.overrides)));
    throw ConfigError(std::move(fault));
  }
}

void list_sweep(const SweepPlan& sweep, bool as_json) {
  sweep.print_warnings();
  std::optional<Search> search;
  if (sweep.space()) search.emplace(sweep);
  const std::uint64_t known = search ? std::min(search->plan().blind, search->plan().trials) : sweep.grid()->size();
  for (JobNumber number = 0; number < known && std::cout; ++number) {
    JobEntry job{number};
    if (search) search->propose(job);
    if (!search) job.overrides = sweep.grid()->job(number);
    in_job({number, job.overrides}, [&] { sweep.compose_job(number, job.overrides); });
    std::cout << job_line(number, job.overrides, as_json) << '\n';
  }
  if (search && known < search->plan().trials) {
    std::cout.flush();
    std::cerr << fmt::format("The other {} trials depend on the results of these.\n", search->plan().trials - known);
  }
}

std::uint64_t check_sweep(const SweepPlan& sweep) {
  constexpr std::uint64_t most_choices = 10'000;
  sweep.print_warnings();
  Findings findings;
  Uses uses;
  uses.builds<Launcher>("hydra.launcher");
  if (sweep.space()) uses.builds<Sweeper>("hydra.sweeper");
  for (const Use& use : uses.all()) {
    for (const Fault& fault : find_faults(sweep.base(), sweep.runnable(), use)) findings.add(fault.diagnostic, nullptr);
  }

  const std::vector<SweepPlan::Sample> trials =
      sweep.space() ? sweep.sample(most_choices) : std::vector<SweepPlan::Sample>();
  const std::uint64_t count = sweep.space() ? trials.size() : sweep.grid()->size();
  for (JobNumber number = 0; number < count; ++number) {
    const SweepPlan::Sample job = sweep.space() ? trials[number] : SweepPlan::Sample{number, sweep.grid()->job(number)};
    try {
      const Composition composition = sweep.compose_job(number, job.overrides);
      for (const Fault& fault : find_faults(composition, sweep.runnable())) findings.add(fault.diagnostic, &job);
      sweep.folder_of(composition);
      check_command(sweep.record().command, composition);
    } catch (const ConfigError& error) {
      findings.add(error.diagnostic(), &job);
    }
  }
  refuse_any(findings.faults(count, sweep.grid().has_value()));
  return count;
}

}  // namespace ladon
