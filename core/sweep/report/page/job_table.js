// A row for each job. A click opens its details.

function drawJobTable(section, view) {
  add(addHeading(section, "Jobs"), "small", {}, "Click a heading to sort, and a row for the job's config and the end of its log.");
  const has = (member) => allJobs.some((job) => job[member] !== undefined);
  const hasGroups = view.groups.some((group) => group.jobs.length > 1);
  const front = new Set(data.objectives.length > 1 && !hasGroups ? frontOf(view.groups, data.objectives).map((group) => group.jobs[0]) : []);
  const columns = [
    { title: "job", value: (job) => job.number },
    { title: "status", value: (job) => job.status, kind: (job) => `state ${job.status}` },
    ...parameterColumns(data.parameters),
    ...(has("step") ? [{ title: "step", value: (job) => job.step }] : []),
    ...(has("latest") ? [{ title: `latest ${data.objectives[0]}`, value: (job) => asNumber(job.latest) }] : []),
    ...data.metrics.map((title) => ({ title, value: (job) => job.metrics.get(title), kind: (job) => (job.status === "done" ? "" : "faint") })),
    ...(front.size > 0 ? [{ title: "Pareto front", value: (job) => (front.has(job) ? "on it" : ""), kind: () => "done" }] : []),
    { title: "time", value: (job) => job.seconds || undefined, text: (job) => duration(job.seconds) },
    { title: "folder", value: (job) => job.folder, kind: () => "faint" },
    ...(has("error") || has("pruning") ? [{ title: "why", value: (job) => job.error ?? job.pruning, kind: (job) => (job.error ? "failed" : "faint") }] : []),
  ];
  const marks = new Map(view.groups.flatMap((group) => group.jobs.map((job) => [job, view.marks.get(group.key)])));
  // The jobs that are running come first, since they are why one looks at a sweep that has not ended.
  const jobs = [...view.jobs].sort((a, b) => (b.status === "running") - (a.status === "running"));
  addTable(section, "jobs", columns, jobs, { colourOf: (job) => marks.get(job), onPick: (job) => choose({ job: job.id }) });
}
