// Parallel coordinates: an axis for each parameter and for the metric, and a line for each setting.

const mostAxes = 12;
const shades = 8;
const shadeOf = (step) => `color-mix(in oklab, ${colours[0]}, ${colours[1]} ${(100 * step) / (shades - 1)}%)`;

// Dragging along an axis keeps the lines that cross that stretch of it, and a click lets all through again.
function addBrush(svg, axis, x, [top, bottom]) {
  const [low, high] = choices.brushes?.[axis.id] ?? [0, 0];
  const brush = add(svg, "rect", { class: "brush", x: x - 8, width: 16 });
  const show = (a, b) => Object.entries({ y: bottom - Math.max(a, b) * (bottom - top), height: Math.abs(a - b) * (bottom - top) }).forEach(([name, value]) => brush.setAttribute(name, value));
  show(low, high);
  const handle = add(svg, "rect", { class: "handle", x: x - 16, width: 32, y: top - 6, height: bottom - top + 12 });
  const placeOf = (event) => Math.min(Math.max((bottom - pointerIn(svg, event).y) / (bottom - top), 0), 1);
  handle.onpointerdown = (press) => {
    const start = placeOf(press);
    handle.setPointerCapture(press.pointerId);
    handle.onpointermove = (event) => show(start, placeOf(event));
    handle.onpointerup = (event) => {
      const stretch = [start, placeOf(event)].sort((a, b) => a - b);
      choose({ brushes: { ...choices.brushes, [axis.id]: stretch[1] - stretch[0] > 0.01 ? stretch : undefined } });
    };
  };
}

function drawParallelAxis(svg, axis, x, [top, bottom], longest) {
  addPath(svg, "axis", linePath([[x, top], [x, bottom]]));
  add(add(svg, "text", { class: "name", x, y: top - 12, "text-anchor": "middle" }, shorten(axis.name, longest)), "title", {}, axis.name);
  for (const tick of axis.scale.ticks) {
    const y = bottom - axis.scale.place(tick) * (bottom - top);
    add(svg, "text", { class: "over", x: x - 6, y, dy: 4, "text-anchor": "end" }, shorten(briefValue(tick), Math.min(longest, 12)));
  }
}

function drawParallel(section, view) {
  const groups = view.settings.filter(isContender);
  if (varyingKeys.length < 2 || groups.length < 3) return;
  const axes = varyingKeys.slice(0, mostAxes).map((name) => ({ id: `value ${name}`, name, scaleOf: parameterScale, valueOf: (group) => group.values.get(name) }));
  for (const name of new Set([...data.objectives.filter((metric) => metric !== view.metric && data.objectives.length > 1), view.metric])) {
    axes.push({ id: `metric ${name}`, name, scaleOf: metricScale, valueOf: (group) => summaryOf(group.jobs, name).mean });
  }
  for (const axis of axes) axis.scale = axis.scaleOf(groups.map(axis.valueOf), axis.name);
  const lines = groups.map((group, rank) => {
    const places = axes.map((axis) => axis.scale.place(axis.valueOf(group)));
    const passes = axes.every((axis, i) => (([low, high]) => places[i] >= low && places[i] <= high)(choices.brushes?.[axis.id] ?? [0, 1]));
    return { group, places, shade: passes ? Math.floor((rank * shades) / groups.length) : shades };
  });

  const kept = lines.filter((line) => line.shade < shades);
  add(addHeading(section, "Parallel coordinates"), "small", {}, "A line for each setting. Drag along an axis to pick a range, and click it to let go.");
  addLegend(section, [["better", shadeOf(0)], ["worse", shadeOf(shades - 1)]]);
  const picked = kept.length < lines.length ? `${kept.length} of ` : "";
  const best = kept.length > 0 ? `; the best is ${kept[0].group.label}` : "";
  const { svg, width } = addDrawing(addFigures(section, [`${picked}${counted(lines.length, "setting")}${best}`])[0], 340);
  const span = [34, 326];
  const gap = (width - 150) / (axes.length - 1);
  const pathOf = ({ places }) => linePath(places.map((place, i) => [90 + i * gap, span[1] - place * (span[1] - span[0])]));
  for (const [shade, some] of [...partition(lines, (line) => line.shade)].sort(([a], [b]) => b - a)) {
    const path = addPath(svg, shade < shades ? "thread" : "thread faded", some.map(pathOf).join(""), shade < shades && shadeOf(shade));
    if (shade < shades) path.style.opacity = Math.min(Math.max(8 / Math.sqrt(kept.length), 0.12), 0.9);
  }
  if (kept.length > 0) addPath(svg, "curve marked", pathOf(kept[0]), "var(--ink)");
  axes.forEach((axis, i) => drawParallelAxis(svg, axis, 90 + i * gap, span, Math.floor(Math.min(gap, 130) / 7)));
  axes.forEach((axis, i) => addBrush(svg, axis, 90 + i * gap, span));
  if (varyingKeys.length > mostAxes) addNote(section, `It shows the first ${mostAxes} of ${varyingKeys.length} parameters.`);
}
