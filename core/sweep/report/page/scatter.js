// A dot for each job against each parameter, and a dot for each setting against another metric.

const colourOfItem = (item, view) => (view.compared ? colourOfValue(view.compared, item.values.get(view.compared)) : colours[0]);

function addValueLegend(section, view) {
  if (view.compared) addLegend(section, levels.get(view.compared).map((value) => [`${view.compared}=${briefValue(value)}`, colourOfValue(view.compared, value)]));
}

function addDots(chart, items, pointOf, view) {
  for (const [colour, some] of partition(items, (item) => colourOfItem(item, view))) {
    chart.add(items.length > 500 ? "dots small" : "dots", dotsPath(some.map(pointOf)), colour);
  }
}

function drawScatter(section, view) {
  const { metric } = view;
  const y = metricScale(view.jobs.map((job) => resultOf(job, metric)));
  const jobs = view.jobs.filter((job) => y.shows(resultOf(job, metric)));
  if (allJobs.length < 2 || jobs.length === 0) return;
  const axes = data.parameters.filter((name) => levels.get(name).length > 1).slice(0, mostAxes).map((name) => [name, (job) => job.values.get(name)]);
  if (!data.spansFolders) axes.push(["job number", (job) => job.number]);
  if (axes.length === 0) return;
  add(addHeading(section, `${metric} of each job`), "small", {}, "Click a dot for its config and its log.");
  addValueLegend(section, view);
  addFigures(section, axes.map(([name]) => name)).forEach((figure, i) => {
    const [name, valueOf] = axes[i];
    const chart = new Chart(figure, parameterScale(jobs.map(valueOf), name), y, 240);
    const spread = Math.min(0.4 * (chart.x.slot ?? 0), 0.1);
    const points = new Map(jobs.map((job, rank) => [job, chart.place(valueOf(job), resultOf(job, metric), (((rank * 0.618) % 1) - 0.5) * spread)]));
    addDots(chart, jobs, (job) => points.get(job), view);
    for (const [job, point] of points) chart.listen(point, () => describeJob(job), () => choose({ job: job.id }));
  });
}

function drawTradeOff(section, view) {
  const { metric } = view;
  const others = data.metrics.filter((name) => name !== metric);
  if (others.length === 0 || view.settings.filter(isContender).length < 2) return;
  const other = chosen("against", [...data.objectives.filter((name) => others.includes(name)), ...others]);
  const heading = addHeading(section, `${metric} against`);
  addSelect(heading, "against", "Other metric", others, other, (against) => choose({ against }));

  const means = new Map(view.settings.filter(isContender).map((group) => [group, summaryOf(group.jobs, other).mean]));
  const [x, y] = [metricScale([...means.values()]), metricScale([...means.keys()].map((group) => group.mean))];
  const groups = [...means.keys()].filter((group) => x.shows(means.get(group)) && y.shows(group.mean));
  const isOfObjectives = data.objectives.includes(metric) && data.objectives.includes(other);
  const aims = isOfObjectives ? data.objectives : [metric, other];
  const front = frontOf(groups, aims).sort((a, b) => means.get(a) - means.get(b));
  const spelled = listed(aims.map((name) => `${isMaximized(name) ? "high" : "low"} ${name}`));
  add(heading, "small", {}, `A dot for each setting. Rings mark the Pareto front of ${spelled}, which has ${counted(front.length, "setting")}.`);
  addValueLegend(section, view);

  const chart = new Chart(addFigures(section, [`${metric} by ${other}`])[0], x, y, 360);
  const pointOf = (group) => chart.place(means.get(group), group.mean);
  if (aims.length === 2 && front.length > 1) chart.add("curve", linePath(front.map(pointOf)), "var(--ink)");
  addDots(chart, groups, pointOf, view);
  for (const [cx, cy] of front.map(pointOf)) add(chart.svg, "circle", { class: "front", cx, cy, r: 6.5 });
  const labelled = [];
  for (const group of groups.length <= 16 ? new Set([...front, ...groups]) : front) {
    const [across, up] = pointOf(group);
    if (labelled.some(([x0, y0]) => Math.abs(x0 - across) < 7 * group.label.length && Math.abs(y0 - up) < 14)) continue;
    labelled.push([across, up]);
    const side = across < 0.7 * chart.width ? { dx: 10 } : { dx: -10, "text-anchor": "end" };
    add(chart.svg, "text", { class: "over", x: across, y: up, dy: -6, ...side }, shorten(group.label, 60));
  }
  for (const group of groups) {
    const tip = () => [group.label, `${metric} = ${plusMinus(group.mean, group.deviation)}`, `${other} = ${brief(means.get(group))}`];
    chart.listen(pointOf(group), tip, () => choose({ job: group.jobs[0].id }));
  }
}
