// A chart for each logged metric, with a line for each group and a band over the jobs of a marked one.

const mostCurveCharts = 12;

// Reads a curve at rising steps, between its points by a straight line. NaN before its start and after its end.
function curveReader(flat) {
  let i = 0;
  return (step) => {
    while (i < flat.length && flat[i] < step) i += 2;
    if (flat[i] === step) return flat[i + 1];
    if (i === 0 || i === flat.length) return NaN;
    return flat[i - 1] + ((flat[i + 1] - flat[i - 1]) * (step - flat[i - 2])) / (flat[i] - flat[i - 2]);
  };
}

// The mean and the deviation at each step, over the curves that reach it.
function meanCurve(curves) {
  const stepsOf = (flat) => flat.filter((_, i) => i % 2 === 0);
  if (curves.length === 1) return stepsOf(curves[0]).map((step, i) => ({ step, count: 1, mean: curves[0][2 * i + 1], deviation: NaN }));
  const steps = distinct(curves.flatMap(stepsOf));
  const every = Math.ceil(steps.length / 600);
  const readers = curves.map(curveReader);
  return steps.filter((_, i) => i % every === 0 || i === steps.length - 1).map((step) => ({ step, ...summarize(readers.map((read) => read(step))) }));
}

function drawCurve(chart, { group, points }, name, view) {
  const colour = view.marks.get(group.key);
  const shown = points.filter((point) => chart.y.shows(point.mean));
  if (shown.length === 0) return;
  const edge = (some, sign) => some.map(({ step, mean, deviation }) => chart.place(step, sign === 0 ? mean : mean + sign * deviation));
  const spread = shown.filter((point) => point.count > 1);
  if (colour && spread.length > 0) chart.add("band", `${linePath([...edge(spread, 1), ...edge(spread, -1).reverse()])}Z`, colour);
  const line = edge(shown, 0);
  const isPruned = group.jobs.every((job) => job.status === "pruned");
  chart.add(`curve${colour ? " marked" : ""}${isPruned ? " pruned" : ""}`, linePath(line), colour);
  if (isPruned || line.length === 1) chart.add(isPruned ? "dots cut" : "dots", dotsPath(line.slice(-1)), colour);
  shown.forEach(({ step, count, mean, deviation }, i) => {
    const tip = () => [group.label, `step ${brief(step)}`, `${name} = ${plusMinus(mean, deviation)}`, isPruned ? "pruned" : counted(count, "job")];
    chart.listen(line[i], tip, () => toggleMark(view, group));
  });
}

function drawCurveChart(figure, name, view) {
  const curvesOf = (group) => group.jobs.map((job) => job.curves.get(name)).filter(Boolean);
  const lines = view.groups.map((group) => ({ group, points: meanCurve(curvesOf(group)) })).filter(({ points }) => points.length > 0);
  const points = lines.flatMap((line) => line.points);
  const chart = new Chart(figure, numberScale(points.map((point) => point.step)), metricScale(points.map((point) => point.mean)), 300);
  // The marked groups lie on top, and of those the best.
  lines.reverse().sort((a, b) => view.marks.has(a.group.key) - view.marks.has(b.group.key));
  for (const line of lines) drawCurve(chart, line, name, view);
}

function drawCurves(section, view) {
  const drawn = view.jobs.filter((job) => job.curves.size > 0);
  if (allJobs.every((job) => job.curves.size === 0)) return;
  const nearness = (name) => (view.metric?.includes(name) ? name.length : 0);
  const all = [...new Set(drawn.flatMap((job) => [...job.curves.keys()]))].sort((a, b) => nearness(b) - nearness(a));
  const names = choices.allCurves ? all : all.slice(0, mostCurveCharts);
  const heading = addHeading(section, "Curves");
  const hints = [
    view.groups.some((group) => group.jobs.length > 1) && "A line is a group's mean, and its band one standard deviation.",
    drawn.some((job) => job.status === "pruned") && "A dashed line with a dot was pruned there.",
    view.groups.length > 1 && "Click a line to mark it.",
  ];
  add(heading, "small", {}, hints.filter(Boolean).join(" "));
  if (all.length > mostCurveCharts) addCheckbox(heading, "all-curves", `all ${all.length} metrics`, choices.allCurves, (allCurves) => choose({ allCurves }));
  const marked = view.groups.filter((group) => view.marks.has(group.key) && group.jobs.some((job) => job.curves.size > 0));
  if (allJobs.length > 1) addLegend(section, marked.map((group) => [group.label, view.marks.get(group.key)]));
  addFigures(section, names.map((name) => `${name} by step`)).forEach((figure, i) => drawCurveChart(figure, names[i], view));
  if (data.jobsWithCurves < allJobs.length) addNote(section, `The page has the curves of only ${data.jobsWithCurves} of its ${counted(allJobs.length, "job")}: the best settings, the best for each value of a parameter, and those that are running. --where picks others.`);
}
