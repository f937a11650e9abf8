#pragma once

#include <cstdlib>

#include "tests/sweeps/sweeps.h"

namespace ladon::test {

/// Sweeps with shell scripts in place of SLURM's tools, for what needs an accounting database. The queue is a folder
/// with a file for each array task. Each call of squeue runs two of them, unless the file `paused` exists.
class SlurmStandIn : public Sweeps {
 protected:
  SlurmStandIn() {
    options.env["PATH"] = (work.path() / "bin").string() + ":" + std::getenv("PATH");
    options.env["STAND_IN"] = work.path() / "slurm";
    std::filesystem::create_directories(work.path() / "slurm/queue");
    limit_jobs(1000);
    install("sbatch", R"sh(
      for word; do case $word in --array=*) last=${word#--array=0-}; last=${last%\%*};; esac; done
      if (($(ls queue | wc -l) + last + 1 > $(cat limit))); then
        printf 'sbatch: error: %s\n' $(cat reason) "Batch job submission failed: Job violates accounting/QOS policy \
(job submit limit, user's size and/or time limits)" >&2
        exit 1
      fi
      echo "$*" >>accepted; env >environment; array=$(wc -l <accepted)
      for task in $(seq 0 $last); do echo "$word" >queue/${array}_$task; done
      echo "$array${SLURM_CLUSTERS:+;${SLURM_CLUSTERS##*,}}")sh");
    install("squeue", R"sh(
      [ -e paused ] || for id in $(ls queue | head -2); do
        SLURM_ARRAY_TASK_ID=${id#*_} bash "$(cat queue/$id)" >/dev/null; rm queue/$id
      done
      for id in $(ls queue); do echo "${id%_*}|${id#*_}|PENDING|0|Priority|$(cat queue/$id)"; done)sh");
    install("srun", R"sh(while [[ $1 == -* ]]; do shift; done; exec "$@")sh");
    install("scancel", "rm -f queue/*");
    install("scontrol", "");
  }

  /// Makes sbatch refuse an array that would bring the queue above `most` jobs.
  void limit_jobs(int most, const std::string& reason = "QOSMaxSubmitJobPerUserLimit") const {
    work.write("slurm/reason", reason);
    write_file(work.path() / "slurm/limit", std::to_string(most));
  }
  /// A line with sbatch's arguments for each array that it has accepted.
  std::string accepted() const { return work.has("slurm/accepted") ? work.read("slurm/accepted") : ""; }
  /// A line "TOOL@CLUSTER" for each call.
  std::string calls() const { return work.has("slurm/calls") ? work.read("slurm/calls") : ""; }

  const Words sweep = {"-m", "hydra/launcher=submitit_slurm"};

 private:
  void install(const std::string& tool, const std::string& code) const {
    const std::string start = "#!/bin/bash\ncd \"$STAND_IN\"; echo " + tool + "@$SLURM_CLUSTERS >>calls\n";
    std::filesystem::permissions(work.write("bin/" + tool, start + code + "\n"), std::filesystem::perms::owner_all);
  }
};

}  // namespace ladon::test
