// The metric against one parameter, with a line for each value of another.

const oneLine = "(one line)";
const otherSettings = ["at their best", "averaged"];

function drawInteractionLine(chart, groups, across, shift, colour, tipOf) {
  const shown = groups.filter((group) => chart.y.shows(group.mean)).sort((a, b) => compareValues(a.values.get(across), b.values.get(across)));
  if (shown.length === 0) return;
  const at = (group, offset = 0) => chart.place(group.values.get(across), group.mean + offset, shift);
  const points = shown.map((group) => at(group));
  const bars = shown.filter((group) => group.deviation > 0).map((group) => barPath(at(group, group.deviation), at(group, -group.deviation)));
  chart.add("curve marked", linePath(points), colour);
  chart.add("bars", bars.join(""), colour);
  chart.add("dots solid", dotsPath(points), colour);
  shown.forEach((group, i) => chart.listen(points[i], () => tipOf(group)));
}

function drawInteraction(section, view) {
  const { metric } = view;
  // A parameter that a search has drawn has a value for each trial, which gives no line.
  const settings = view.settings.filter(isContender);
  const axes = varyingKeys.filter((name) => levels.get(name).length <= Math.max(colours.length, settings.length / 2) || varyingKeys.length === 1);
  if (settings.length < 2 || axes.length === 0) return;
  const across = chosen("across", [...axes.filter((name) => name !== view.compared), ...axes]);
  const lineKeys = [...choiceKeys.filter((name) => name !== across), oneLine];
  const lineKey = chosen("lines", lineKeys.includes(view.compared) ? [view.compared, ...lineKeys] : lineKeys);
  const keys = lineKey === oneLine ? [across] : [lineKey, across];
  const others = varyingKeys.filter((name) => !keys.includes(name));
  const isAveraged = chosen("others", otherSettings) === "averaged";

  const heading = addHeading(section, `${metric} against`);
  addSelect(heading, "across", "Parameter on the axis", axes, across, (name) => choose({ across: name }));
  heading.append("for each");
  addSelect(heading, "lines", "Parameter with a line for each value", lineKeys, lineKey, (lines) => choose({ lines }));
  if (others.length > 0) addSelect(add(heading, "label", {}, `with ${shorten(listed(others), 60)}`), "others", "The other parameters", otherSettings, chosen("others", otherSettings), (how) => choose({ others: how }));

  const cells = partition(settings, (group) => JSON.stringify(keys.map((name) => group.values.get(name))));
  const groups = isAveraged ? groupJobs(view.jobs, keys, metric).filter((group) => group.count > 0) : [...cells.values()].map(([best]) => best);
  const lines = [...partition(groups, (group) => group.values.get(lineKey))].sort(([a], [b]) => compareValues(a, b));
  const colourOf = (value) => (lineKey === oneLine ? colours[0] : colourOfValue(lineKey, value));
  if (lineKey !== oneLine) addLegend(section, lines.map(([value]) => [`${lineKey}=${briefValue(value)}`, colourOf(value)]));

  const x = parameterScale(groups.map((group) => group.values.get(across)), across);
  const y = metricScale(groups.flatMap((group) => [group.mean, group.mean - group.deviation, group.mean + group.deviation]));
  const bars = groups.some((group) => group.count > 1) ? ", mean ± standard deviation" : "";
  const chart = new Chart(addFigures(section, [`${metric} by ${across}${bars}`])[0], x, y, 320);
  const tipOf = (group) => [group.label, `${metric} = ${plusMinus(group.mean, group.deviation)}`, counted(group.count, "job")];
  lines.forEach(([value, some], i) => drawInteractionLine(chart, some, across, (i - (lines.length - 1) / 2) * 0.006, colourOf(value), tipOf));
}
