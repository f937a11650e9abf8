// One metric against another: a dot for each setting, with error bars, and lines through those that belong together.

// Lines beyond the colours get dashes, and then dots.
const linePatterns = 3;
const noLines = "(no lines)";

// Jobs may report a metric's standard error as METRIC_stderr. Replicates are taken to share the sample that it comes
// from, so it does not shrink with their number, and their own standard error adds to it.
function standardError(group, metric) {
  const reported = summarize(group.jobs.map((job) => resultOf(job, `${metric}_stderr`) ** 2)).mean;
  return Math.sqrt(reported + (group.count > 1 ? group.deviation ** 2 / group.count : 0));
}

// With just two parameters, the settings that share a name lie on a curve, such as a method's at each budget.
function chooseLineKey(heading) {
  const keys = varyingKeys.filter((name) => levels.get(name).length <= colours.length * linePatterns);
  if (varyingKeys.length < 2 || keys.length === 0) return noLines;
  const named = keys.filter((name) => typeof levels.get(name).at(-1) === "string");
  const options = [...new Set([...(varyingKeys.length === 2 ? named : []), noLines, ...keys])];
  const key = chosen("joined", options);
  addSelect(add(heading, "label", {}, "with a line for each"), "joined", "Parameter with a line for each value", options, key, (joined) => choose({ joined }));
  return key;
}

// Pointing at a line's name fades the others.
function drawTradeOffLines(legend, chart, groups, key, pointOf, barOf) {
  const lines = [...partition(groups, (group) => group.values.get(key))].sort(([a], [b]) => compareValues(a, b));
  const drawn = lines.map(([value, some]) => {
    const index = levels.get(key).indexOf(value);
    const [colour, kind] = [colours[index % colours.length], `curve marked pattern-${Math.floor(index / colours.length)}`];
    const points = some.map(pointOf).sort(([a], [b]) => a - b);
    const entry = add(legend, "span", { class: "line-key" });
    addPath(add(entry, "svg", { viewBox: "0 0 28 10" }), kind, "M2,5H26", colour);
    entry.append(`${key}=${briefValue(value)}`);
    return { entry, paths: [chart.add(kind, linePath(points), colour), chart.add("bars", some.map(barOf).join(""), colour), chart.add("dots solid", dotsPath(points), colour)] };
  });
  const stress = (line) => drawn.forEach((each) => each.paths.forEach((path) => path.classList.toggle("faded", line !== null && each !== line)));
  for (const line of drawn) Object.assign(line.entry, { onmouseenter: () => stress(line), onmouseleave: () => stress(null) });
}

function labelSettings(chart, groups, pointOf) {
  const labelled = [];
  for (const group of groups) {
    const [across, up] = pointOf(group);
    if (labelled.some(([x0, y0]) => Math.abs(x0 - across) < 7 * group.label.length && Math.abs(y0 - up) < 14)) continue;
    labelled.push([across, up]);
    const side = across < 0.7 * chart.width ? { dx: 10 } : { dx: -10, "text-anchor": "end" };
    add(chart.svg, "text", { class: "over", x: across, y: up, dy: -6, ...side }, shorten(group.label, 60));
  }
}

function drawTradeOff(section, view) {
  const { metric } = view;
  const others = data.metrics.filter((name) => name !== metric);
  const settings = view.settings.filter(isContender);
  if (others.length === 0 || settings.length < 2) return;
  const other = chosen("against", [...data.objectives.filter((name) => others.includes(name)), ...others]);
  const heading = addHeading(section, `${metric} against`);
  addSelect(heading, "against", "Other metric", others, other, (against) => choose({ against }));
  const lineKey = chooseLineKey(heading);

  const hasErrors = data.metrics.includes(`${metric}_stderr`);
  const spreadOf = (group) => (hasErrors ? standardError(group, metric) : group.deviation);
  const means = new Map(settings.map((group) => [group, summaryOf(group.jobs, other).mean]));
  const x = metricScale([...means.values()]);
  const y = metricScale(settings.flatMap((group) => [group.mean, group.mean - spreadOf(group), group.mean + spreadOf(group)]));
  const groups = settings.filter((group) => x.shows(means.get(group)) && y.shows(group.mean));
  const isOfObjectives = data.objectives.includes(metric) && data.objectives.includes(other);
  const aims = isOfObjectives ? data.objectives : [metric, other];
  const front = frontOf(groups, aims).sort((a, b) => means.get(a) - means.get(b));
  const spelled = listed(aims.map((name) => `${isMaximized(name) ? "high" : "low"} ${name}`));
  add(heading, "small", {}, `A dot for each setting. Rings mark the Pareto front of ${spelled}, which has ${counted(front.length, "setting")}.`);
  const legend = lineKey === noLines ? addValueLegend(section, view) : add(section, "p", { class: "legend" });

  const bars = !groups.some((group) => spreadOf(group) > 0) ? "" : hasErrors ? ", ± standard error" : ", mean ± standard deviation";
  const chart = new Chart(addFigures(section, [`${metric} by ${other}${bars}`])[0], x, y, lineKey === noLines ? 360 : 460);
  const pointOf = (group) => chart.place(means.get(group), group.mean);
  const barOf = (group) => (spreadOf(group) > 0 ? barPath(...[1, -1].map((sign) => chart.place(means.get(group), group.mean + sign * spreadOf(group)))) : "");
  if (lineKey === noLines) {
    if (aims.length === 2 && front.length > 1) chart.add("curve", linePath(front.map(pointOf)), "var(--ink)");
    chart.add("bars", groups.map(barOf).join(""));
    addDots(chart, groups, pointOf, view);
    labelSettings(chart, groups.length <= 16 ? new Set([...front, ...groups]) : front, pointOf);
  } else {
    drawTradeOffLines(legend, chart, groups, lineKey, pointOf, barOf);
  }
  for (const [cx, cy] of front.map(pointOf)) add(chart.svg, "circle", { class: "front", cx, cy, r: 6.5 });
  for (const group of groups) {
    const tip = () => [group.label, `${metric} = ${plusMinus(group.mean, spreadOf(group))}`, `${other} = ${brief(means.get(group))}`];
    chart.listen(pointOf(group), tip, () => choose({ job: group.jobs[0].id }));
  }
}
