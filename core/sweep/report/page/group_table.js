// A row for each group, with its means. A click gives the group a colour in the curves, or takes it away.

// A Map from the keys of the marked groups to their colours. At first they are those that the answer compares.
function markedGroups({ groups, keys, compared }) {
  if (Array.isArray(choices.marks)) return new Map(choices.marks.map(([key, colour]) => [key, colours[colour]]));
  if (keys.includes(compared)) return new Map(bestForEach(groups, compared).map((group) => [group.key, colourOfValue(compared, group.values.get(compared))]));
  return new Map(groups.slice(0, groups.length <= colours.length ? groups.length : 3).map((group, i) => [group.key, colours[i]]));
}

function toggleMark(view, group) {
  const marks = new Map(view.marks);
  const uses = (colour) => [...marks.values()].filter((used) => used === colour).length;
  if (!marks.delete(group.key)) marks.set(group.key, colours.reduce((least, colour) => (uses(colour) < uses(least) ? colour : least)));
  choose({ marks: [...marks].map(([key, colour]) => [key, colours.indexOf(colour)]) });
}

function drawGroupTable(section, view) {
  const { groups, metric } = view;
  if (groups.every((group) => group.jobs.length === 1)) return;
  add(addHeading(section, "Groups"), "small", {}, "Mean ± standard deviation of the jobs that are done. Click a row to mark its curves.");
  const meanColumn = (title) => ({
    title,
    value: (group) => summaryOf(group.jobs, title).mean,
    text: (group) => (({ count, mean, deviation }) => (count > 0 ? plusMinus(mean, deviation) : ""))(summaryOf(group.jobs, title)),
  });
  const front = new Set(data.objectives.length > 1 ? frontOf(groups, data.objectives) : []);
  const columns = [
    ...parameterColumns(view.keys),
    { title: "n", value: (group) => group.count },
    ...data.metrics.map(meanColumn),
    ...(front.size > 0 ? [{ title: "Pareto front", value: (group) => (front.has(group) ? "on it" : ""), kind: () => "done" }] : []),
    { title: "left out", value: (group) => leftOut(group.jobs, metric), kind: () => "warning" },
  ];
  const rows = [...groups].sort((a, b) => front.has(b) - front.has(a));
  addTable(section, "groups", columns, rows, { colourOf: (group) => view.marks.get(group.key), onPick: (group) => toggleMark(view, group) });
}
