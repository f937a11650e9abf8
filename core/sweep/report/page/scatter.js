// A dot for each job against each parameter.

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
