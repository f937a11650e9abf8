#include "apps/runner/sweep/preview.h"

#include <algorithm>
#include <iostream>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/runner/idle_settings.h"
#include "apps/runner/job/check.h"
#include "apps/runner/sweep/pruning.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// Each fault once, with the jobs that have it.
class Findings {
 public:
  void add(const Diagnostic& fault, const JobEntry* job) {
    // The origin of a bad override quotes the job's own value, so only an origin in a file tells faults apart.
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

  /// Jobs that `are_examples` of a search will never run, so the notes leave out their numbers.
  std::vector<Fault> faults(std::uint64_t checked, bool are_examples) const {
    std::vector<Fault> faults;
    for (const auto& [fault, example, jobs, count, last] : findings_) {
      std::vector<std::string>& notes = faults.emplace_back(Fault{fault}).diagnostic.notes;
      if (count == 0) continue;
      if (count == checked && checked > 1) {
        notes.emplace_back("in every job");
      } else if (are_examples) {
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

void in_job(const JobEntry& job, const std::function<void()>& action) {
  try {
    action();
  } catch (const ConfigError& error) {
    Diagnostic fault = error.diagnostic();
    fault.notes.push_back("in job " + text::printable(job_line(job.number, job.overrides)));
    throw ConfigError(std::move(fault));
  }
}

void list_sweep(SweepPlan& sweep, bool as_json) {
  sweep.print_warnings();
  const JobSource::Plan plan = sweep.source().start(sweep.base());
  for (JobNumber number = 0; number < plan.independent_jobs && std::cout; ++number) {
    JobEntry job{number};
    sweep.source().draw(job);
    in_job(job, [&] { sweep.compose_job(job); });
    std::cout << job_line(number, job.overrides, as_json) << '\n';
  }
  if (plan.independent_jobs == plan.jobs) return;
  std::cout.flush();
  std::cerr << fmt::format("The other {} {} depend on the results of these.\n", plan.jobs - plan.independent_jobs,
                           plan.replicates.empty() ? "trials" : "jobs");
}

void check_sweep(const SweepPlan& sweep) {
  sweep.print_warnings();
  Findings findings;
  Uses uses;
  const Use launcher = uses.builds<Launcher>("hydra.launcher");
  const auto check_use = [&](const Composition& config, const Use& use, const JobEntry* job) {
    for (const Fault& fault : find_faults(config, sweep.runnable(), use)) findings.add(fault.diagnostic, job);
  };
  check_use(sweep.first_job(), launcher, nullptr);
  Uses own;
  sweep.source().declare(own);
  for (const Use& use : own.all()) check_use(sweep.base(), use, nullptr);
  if (const std::optional<Config> pruner = pruner_node(sweep)) {
    JobChecker checker(sweep.base(), sweep.runnable());
    checker.check_object(*pruner, object_use<Pruner>(pruner->key()));
    for (const Fault& fault : checker.faults()) findings.add(fault.diagnostic, nullptr);
  }
  sweep.warn(sweep.source().doubts(sweep.base()));

  std::uint64_t checked = 0;
  sweep.source().sample(std::numeric_limits<std::uint64_t>::max(), [&](const JobEntry& job) {
    ++checked;
    try {
      const Composition composition = sweep.compose_job(job);
      for (const Fault& fault : sweep.runnable().find_faults(composition)) findings.add(fault.diagnostic, &job);
      if (sweep.launcher_settings(composition)) check_use(composition, launcher, &job);
      sweep.warn(idle_in_job(composition, sweep.runnable()));
      sweep.folder_of(composition);
    } catch (const ConfigError& error) {
      findings.add(error.diagnostic(), &job);
    }
  });
  sweep.print_warnings();
  const JobSource::Sampling sampling = sweep.source().sampling();
  refuse_any(findings.faults(checked, sampling.are_examples));
  std::cout << fmt::format("No faults in {} {}.\n", checked, sampling.noun);
}

}  // namespace ladon
