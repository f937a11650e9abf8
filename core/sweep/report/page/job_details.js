// One job's outcome, the end of its log and its config. It is a panel at the side, or part of the page of a single job.

function addPairs(parent, title, pairs, isStressed = () => false) {
  if (pairs.length === 0) return;
  add(parent, "h3", {}, title);
  const list = add(parent, "dl");
  for (const [key, value] of pairs) {
    const kind = { class: isStressed(key) ? "stressed" : "" };
    add(list, "dt", kind, key);
    add(list, "dd", kind, typeof value === "number" ? brief(value, 17) : value);
  }
}

function drawJobDetails(section) {
  const isAlone = allJobs.length === 1;
  const job = isAlone ? allJobs[0] : allJobs.find((each) => each.id === choices.job);
  if (!job) return;
  const panel = add(section, "aside", { id: "details-panel", class: isAlone ? "card" : "card panel", "aria-label": "Job details" });
  const heading = addHeading(panel, `Job ${job.number}`);
  add(heading, "span", { class: `state ${job.status}` }, job.status);
  add(heading, "small", {}, [job.folder, duration(job.seconds), job.step !== undefined && `step ${job.step}`].filter(Boolean).join(" · "));
  if (!isAlone) add(heading, "button", { id: "close" }, "Close").onclick = () => choose({ job: undefined });
  if (job.error ?? job.pruning) add(panel, "pre", { class: job.error ? "failed" : "" }, job.error ?? job.pruning);
  addPairs(panel, "Metrics", [...job.metrics]);
  if (job.log) {
    add(panel, "h3", {}, `The end of ${job.log[0]}`);
    add(panel, "pre", { id: "log" }, job.log[1]);
  }
  const keys = job.config ? [...new Set([...job.values.keys(), ...baseConfig.keys(), ...job.config.keys()])] : [];
  const config = keys.map((key) => [key, configValue(job, key)]).filter(([, value]) => value !== undefined);
  addPairs(panel, "Config", job.config ? config : [...job.values], (key) => job.values.has(key));
}

addEventListener("keydown", (event) => event.key === "Escape" && choices.job && choose({ job: undefined }));
