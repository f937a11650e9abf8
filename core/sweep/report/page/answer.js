// What comes first: which value of a parameter is best, and whether that is more than noise.
//
// Each value is taken at its own best setting of the other parameters. A mean over all settings would hold it against
// an optimiser that it was also tried at rates that only suit another.

const verdictWords = { apart: "more than noise", noise: "within the noise", same: "the same results", unknown: "noise unknown" };

// The best setting for each value, with how far it is behind the first.
function contest(view, name) {
  const entries = bestForEach(view.settings.filter(isContender), name);
  return entries.map((group, i) => ({ group, value: group.values.get(name), ...(i > 0 && compareGroups(entries[0], group, view.metric)) }));
}

function whyUnknown(margin) {
  if (margin === 0) return `No result changes with ${listed(data.replicates)}, so the noise is unknown. Does the job use it?`;
  if (data.replicates.length > 0) return "The noise is unknown until each has two replicates.";
  return "With one job for each setting, the noise is unknown. Sweep over seed=0,1,2 as well.";
}

// A verdict, and the sentences that give it.
function conclusion([best, ...others]) {
  const names = (verdict) => listed(others.filter((entry) => entry.verdict === verdict).map((entry) => briefValue(entry.value)));
  const [winner, close, beaten, same] = [briefValue(best.value), names("noise"), names("apart"), names("same")];
  const unknown = others.find((entry) => entry.verdict === "unknown");
  const sentences = [
    same && `${winner} has the same result as ${same} for each ${listed(data.replicates)}. Does the job use this setting?`,
    beaten && `${winner} is better than ${beaten}, and that is more than noise.`,
    close && (beaten ? `Its lead over ${close} is within the noise.` : `${winner} is ahead of ${close}, but that is within the noise.`),
    unknown && `${winner} ${others[0].difference === 0 ? `ties with ${briefValue(others[0].value)}` : `is ahead of ${names("unknown")}`}. ${whyUnknown(unknown.margin)}`,
  ];
  return [same ? "same" : close ? "noise" : unknown ? "unknown" : "apart", sentences.filter(Boolean).join(" ")];
}

// A dot for each job, and a bar for the mean and its deviation.
function addSpread(cell, group, scale, metric, colour) {
  const svg = paint(add(cell, "svg", { height: 26, role: "img", "aria-label": `The jobs of ${group.label}` }), colour);
  const at = (value) => `${2 + 96 * scale.place(value)}%`;
  if (!scale.shows(group.mean)) return;
  if (group.deviation > 0) add(svg, "line", { class: "spread", x1: at(group.mean - group.deviation), x2: at(group.mean + group.deviation), y1: 13, y2: 13 });
  add(svg, "line", { class: "mean", x1: at(group.mean), x2: at(group.mean), y1: 2, y2: 24 });
  for (const job of group.jobs.filter((each) => scale.shows(resultOf(each, metric)))) {
    const dot = add(svg, "circle", { cx: at(resultOf(job, metric)), cy: 13, r: 3.5 });
    add(dot, "title", {}, describeJob(job).join("\n"));
    dot.onclick = () => choose({ job: job.id });
  }
}

function drawContest(card, view, entries) {
  const { metric, compared } = view;
  const others = varyingKeys.filter((name) => name !== compared);
  const scale = metricScale(entries.flatMap(({ group }) => [group.mean - group.deviation, group.mean + group.deviation, ...group.jobs.map((job) => resultOf(job, metric))]));
  const table = add(add(card, "div", { class: "wide" }), "table");
  const headings = add(add(table, "thead"), "tr");
  const better = isMaximized(metric) ? "higher is better →" : "← lower is better";
  for (const title of [compared, others.length > 0 ? "at its best setting" : "", metric, "jobs", better, "behind by (95% confidence)"]) add(headings, "th", { scope: "col" }, title);
  const body = add(table, "tbody");
  for (const { group, value, difference, margin, verdict } of entries) {
    const [row, colour] = [add(body, "tr"), colourOfValue(compared, value)];
    paint(add(add(row, "td"), "span", { class: "key" }, briefValue(value)), colour);
    add(row, "td", { title: spellValues(group.values, others) }, spellValues(group.values, others));
    add(row, "td", {}, plusMinus(group.mean, group.deviation));
    add(add(row, "td", {}, String(group.count)), "small", { class: "warning" }, leftOut(group.jobs, metric).replace(/^./, " + $&"));
    addSpread(add(row, "td", { class: "strip" }), group, scale, metric, colour);
    if (verdict) add(add(row, "td", {}, `${plusMinus(difference, margin)} `), "span", { class: `verdict ${verdict}` }, verdictWords[verdict]);
    else add(row, "td");
  }
  const missing = distinct(view.jobs.map((job) => job.values.get(compared))).filter((value) => !entries.some((entry) => entry.value === value));
  for (const value of missing) {
    addNote(card, `No setting of ${briefValue(value)} has a full result: ${leftOut(view.jobs.filter((job) => job.values.get(compared) === value), metric)}.`);
  }
}

function addBestSetting(facts, view) {
  const [best, second] = view.settings.filter(isContender);
  const fact = add(facts, "li", { id: "best" });
  add(fact, "b", {}, `${isMaximized(view.metric) ? "Highest" : "Lowest"} ${view.metric}: `);
  fact.append(`${plusMinus(best.mean, best.deviation)}${best.count > 1 ? ` over ${best.count} jobs` : ""}, with `);
  add(fact, "code", {}, best.label);
  if (!second) return;
  const { difference, margin, verdict } = compareGroups(best, second, view.metric);
  fact.append(". Next is ");
  add(fact, "code", {}, second.label);
  fact.append(`, behind by ${plusMinus(difference, margin)} `);
  add(fact, "span", { class: `verdict ${verdict}` }, verdictWords[verdict]);
}

function drawAnswer(section, view) {
  if (allJobs.length < 2 || !view.settings.some(isContender)) return;
  const card = add(section, "div", { class: "card" });
  const entries = view.compared ? contest(view, view.compared) : [];
  if (view.compared) {
    const heading = addHeading(card, "Which");
    addSelect(heading, "compared", "Parameter to compare", choiceKeys, view.compared, (compared) => choose({ compared, marks: undefined }));
    heading.append(`gives the ${isMaximized(view.metric) ? "highest" : "lowest"} ${view.metric}?`);
    const [verdict, sentence] = entries.length > 1 ? conclusion(entries) : ["unknown", `Only ${briefValue(entries[0].value)} has a full result.`];
    add(card, "p", { id: "conclusion", class: verdict }, sentence);
    drawContest(card, view, entries);
  }
  const facts = add(card, "ul");
  addBestSetting(facts, view);
  for (const name of choiceKeys.filter((key) => key !== view.compared).slice(0, 5)) {
    const other = contest(view, name);
    if (other.length > 1 && other[1].verdict !== "unknown") add(add(facts, "li"), "b", {}, `${name}: `).after(conclusion(other)[1]);
  }
  if (data.objectives.length === 0) addNote(card, `Nothing names the objective, so this goes by ${view.metric}. ladon.objective and ladon.direction set it.`);
}
