// The title, and the controls that hold for the whole page.

function drawHeader(header) {
  document.title = data.title;
  add(header, "h1", {}, data.title);
  add(header, "p", { id: "tally" }, `${data.tally} · as of ${new Date(data.written * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })}`);
  const addWords = (text, words) => words.length > 0 && add(add(header, "p", {}, text), "code", {}, words.join(" "));
  addWords("All jobs have ", data.fixed);
  addWords("Only the jobs with ", data.conditions);
  for (const note of data.notes) add(header, "p", { class: "warning" }, `Note: ${note}.`);
  if (data.jobsLeftOut > 0) add(header, "p", { class: "warning" }, `The page has the best ${counted(allJobs.length, "job")}, and its means leave out the other ${data.jobsLeftOut}. --where narrows a report down.`);
  if (data.warnings.length === 0) return;
  const warnings = add(header, "details", { class: "warning" });
  add(warnings, "summary", {}, counted(data.warnings.length, "warning"));
  add(warnings, "pre", {}, data.warnings.join("\n"));
}

// The filter box is made once, so that typing goes on while the page is drawn again.
function addFilterBox(toolbar) {
  const name = choiceKeys[0] ?? data.parameters[0];
  const examples = [name && `${name}=${brief(levels.get(name)[0])}`, data.metrics[0] && `${data.metrics[0]}<1`, "status=failed"];
  const box = add(toolbar, "input", { id: "filter", type: "search", "aria-label": "Filter", placeholder: `Filter, as in ${examples.filter(Boolean).join(" ")}`, spellcheck: false });
  box.value = choices.filter ?? "";
  let pause;
  box.onchange = () => box.value !== (choices.filter ?? "") && choose({ filter: box.value });
  box.oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(box.onchange, 250);
  };
}

function drawControls(controls, view) {
  const kept = view.jobs.length < allJobs.length ? `${view.jobs.length.toLocaleString("en")} of ${counted(allJobs.length, "job")}` : "";
  add(controls, "span", { id: "kept", role: "status", class: view.fault ? "warning" : "" }, view.fault || kept);
  if (data.metrics.length > 1) addSelect(add(controls, "label", {}, "Metric"), "metric", "Metric", data.metrics, view.metric, (metric) => choose({ metric }));
  const scales = ["automatic", "linear", "log"];
  addSelect(add(controls, "label", {}, "Scale"), "scale", "Scale", scales, chosen("scale", scales), (scale) => choose({ scale }));
  const names = data.parameters.filter((name) => levels.get(name).length > 1);
  if (names.length === 0) return;
  const keys = add(controls, "span", { role: "group", "aria-label": "Group by", class: "keys" }, "Group by");
  names.forEach((name, i) => {
    const toggle = (isOn) => choose({ groupBy: view.keys.filter((key) => key !== name).concat(isOn ? [name] : []), marks: undefined });
    addCheckbox(keys, `group-by-${i}`, name, view.keys.includes(name), toggle);
  });
}
