// Jobs that share the values of some parameters. The rules are those of core/sweep/results/groups.cpp.

// Jobs with equal values are no independent measurements, so they give one together.
function measurements(jobs, metric) {
  const repeats = partition(jobs.filter((job) => !Number.isNaN(resultOf(job, metric))), (job) => job.identity);
  return [...repeats.values()].map((same) => summarize(same.map((job) => resultOf(job, metric))).mean);
}

const summaryOf = (jobs, metric) => summarize(jobs.map((job) => resultOf(job, metric)));

// "1 failed, 2 NaN": the jobs that a mean leaves out.
function leftOut(jobs, metric) {
  const reasonOf = (job) => (job.status !== "done" ? job.status : job.metrics.has(metric) ? "NaN" : `without ${metric}`);
  const missing = jobs.filter((job) => Number.isNaN(resultOf(job, metric)));
  return [...partition(missing, reasonOf)].map(([reason, some]) => `${some.length} ${reason}`).join(", ");
}

// Best first. A pruned setting or a trial that lacks replicates of its own cohort is cut short, and comes after the others.
function groupJobs(jobs, keys, metric) {
  const keyOf = (job, names) => JSON.stringify(names.map((name) => job.values.get(name)));
  const replicatesOf = (some) => new Set(some.map((job) => keyOf(job, data.replicates)));
  const needed = new Map([...partition(jobs, (job) => job.cohort)].map(([cohort, some]) => [cohort, [...replicatesOf(some)]]));
  const groups = [...partition(jobs, (job) => keyOf(job, keys))].map(([key, members]) => {
    const summary = summaryOf(members, metric);
    const counted = replicatesOf(members.filter((job) => !Number.isNaN(resultOf(job, metric))));
    const lacksReplicates = (job) => needed.get(job.cohort).some((replicate) => !counted.has(replicate));
    return {
      key,
      jobs: members,
      values: members[0].values,
      label: spellValues(members[0].values, keys.filter((name) => levels.get(name).length > 1)) || "all jobs",
      ...summary,
      loss: lossOf(metric, summary.mean),
      isCutShort: members.some((job) => (job.status === "pruned" || job.isTrial) && lacksReplicates(job)),
    };
  });
  return groups.sort((a, b) => Number.isNaN(a.loss) - Number.isNaN(b.loss) || a.isCutShort - b.isCutShort || a.loss - b.loss || 0);
}

const isContender = (group) => !Number.isNaN(group.loss) && !group.isCutShort;

// How far a group is behind the best, and whether that is "apart", "noise", "unknown", or the "same" in every job.
function compareGroups(best, other, metric) {
  const difference = other.loss - best.loss;
  const [first, second] = [best, other].map((group) => measurements(group.jobs, metric));
  const margin = marginOfDifference(summarize(first), summarize(second));
  const isKnown = margin > 0 && Number.isFinite(difference);
  const isSame = String(first) === String(second);
  return { difference, margin, verdict: !isKnown ? "unknown" : isSame ? "same" : difference > margin ? "apart" : "noise" };
}

// For each value of a parameter, the best of the groups that have it. `groups` and the result are best first.
const bestForEach = (groups, name) => [...partition(groups, (group) => group.values.get(name)).values()].map(([best]) => best);

// The groups that no other beats in all the metrics, by their means.
function frontOf(groups, metrics) {
  const lossesOf = (group) => metrics.map((metric) => lossOf(metric, summaryOf(group.jobs, metric).mean));
  return paretoFront(groups.filter((group) => !group.isCutShort), lossesOf);
}
