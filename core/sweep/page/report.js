"use strict";
// The sweep's own text only ever goes into textContent.

const data = JSON.parse(document.getElementById("data").textContent);
const body = document.querySelector("tbody");
const tip = document.getElementById("tip");
const colours = ["#2f6fed", "#e8710a", "#12a594", "#c239b3", "#e0b400", "#e5484d", "#7c5cdb", "#5b9a1b"];
const jobs = data.jobs.map((job, i) => ({ ...job, curves: new Map(job.curves), row: body.rows[i], shapes: [], colour: null }));

function add(parent, name, attributes = {}, text = "") {
  const isDrawing = name === "svg" || parent instanceof SVGElement;
  const element = isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function brief(value, digits = 5) {
  if (typeof value !== "number") return String(value);
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  if (size !== 0 && (size < 1e-3 || size >= 1e6)) return rounded.toExponential().replace("e+", "e");
  return String(Number.isInteger(value) ? value : rounded);
}

// Marking and pointing, which the table and all charts share.

function paint(job) {
  job.shapes = job.shapes.filter((shape) => shape.isConnected);
  for (const element of [job.row, ...job.shapes]) {
    element.classList.toggle("marked", job.colour !== null);
    element.style.setProperty("--colour", job.colour ?? "");
  }
  if (job.colour) for (const shape of job.shapes) shape.parentNode.append(shape);
}

function toggle(job) {
  const uses = (colour) => jobs.filter((other) => other.colour === colour).length;
  job.colour = job.colour ? null : colours.reduce((least, colour) => (uses(colour) < uses(least) ? colour : least));
  paint(job);
  const legend = document.querySelector("#curves small");
  legend.replaceChildren();
  for (const marked of jobs.filter((other) => other.colour && other.curves.size > 0 && jobs.length > 1)) {
    add(legend, "span", { class: "key" }, `job ${marked.number}`).style.setProperty("--colour", marked.colour);
  }
  if (jobs.length > data.mostCurves) add(legend, "span", {}, `of the best ${data.mostCurves} jobs`);
}

function connect(element, job) {
  const heat = (on) => [job.row, ...job.shapes].forEach((each) => each.classList.toggle("hot", on));
  element.onclick = () => toggle(job);
  element.onmouseleave = () => {
    heat(false);
    tip.hidden = true;
  };
  element.onmouseenter = (event) => {
    heat(true);
    if (element === job.row) return;
    const lines = (names, values) => names.flatMap((name, i) => (values[i] === null ? [] : `${name} = ${brief(values[i])}`));
    tip.textContent = [`job ${job.number}`, ...lines(data.parameters, job.values), ...lines(data.metrics, job.metrics)].join("\n");
    tip.hidden = false;
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.max(0, Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8))}px`;
  };
  if (element !== job.row) job.shapes.push(element);
}

// The table.

function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    const number = Number(cell.dataset.value?.replace("inf", "Infinity"));
    const isBlank = cell.textContent === "" || cell.dataset.value?.endsWith("nan");
    return { row, number, text: cell.textContent, kind: isBlank ? 2 : Number.isNaN(number) ? 1 : 0 };
  });
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  keyed.sort((a, b) => a.kind - b.kind || sign * (a.kind === 0 ? a.number - b.number : compare(a.text, b.text)));
  body.append(...keyed.map(({ row }) => row));
}

for (const heading of document.querySelectorAll("th")) {
  heading.onclick = () => sortBy(heading);
  heading.classList.toggle("number", body.querySelector(`td.number:nth-child(${heading.cellIndex + 1})`) !== null);
  if (data.isRanked && heading.cellIndex === 2 + data.parameters.length) {
    heading.ariaSort = data.maximizes ? "descending" : "ascending";
  }
}
for (const job of jobs) {
  connect(job.row, job);
  job.row.onkeydown = (event) => event.key === "Enter" && toggle(job);
}

// A scale has ticks, and gives each value its place from 0 to 1.

const extent = (values) => values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);

function roundNumbers(low, high, isWhole) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = Math.max([1, 2, 5, 10].map((factor) => factor * power).find((size) => (high - low) / size <= 6), isWhole ? 1 : 0);
  const first = Math.ceil(low / step);
  return Array.from({ length: 7 }, (_, i) => (first + i) * step).filter((tick) => tick <= high);
}

function numberScale(values, isLog) {
  const to = isLog ? Math.log10 : (value) => value;
  const [least, most] = extent(values).map(to);
  const margin = (most - least) * 0.05 || Math.abs(most) * 0.1 || 1;
  const [low, high] = [least - margin, most + margin];
  let ticks = isLog ? roundNumbers(low, high, true).map((power) => 10 ** power) : roundNumbers(low, high, values.every(Number.isInteger));
  if (isLog && ticks.length < 3) {
    const powers = [0, 1, 2].map((i) => 10 ** (Math.floor(low) + i));
    ticks = powers.flatMap((power) => [power, 2 * power, 5 * power]).filter((tick) => to(tick) >= low && to(tick) <= high);
    if (ticks.length < 2) ticks = roundNumbers(10 ** low, 10 ** high, false);
  }
  return { ticks, place: (value) => (to(value) - low) / (high - low) };
}

// A few round values stand side by side. Other numbers get a log scale if they lie more evenly on it.
function parameterScale(values) {
  const distinct = [...new Set(values)];
  const isNumeric = distinct.every((value) => typeof value === "number");
  distinct.sort(isNumeric ? (a, b) => a - b : (a, b) => String(a).localeCompare(String(b), undefined, { numeric: true }));
  const isDrawn = (value) => !Number.isInteger(value) && Number(value.toPrecision(6)) !== value;
  if (isNumeric && (distinct.length > 6 || distinct.some(isDrawn))) {
    const [low, middle, high] = [0, distinct.length >> 1, -1].map((i) => distinct.at(i));
    return numberScale(distinct, low > 0 && high / low >= 30 && middle < (low + high) / 5);
  }
  const places = new Map(distinct.map((value, i) => [value, (i + 0.5) / distinct.length]));
  const every = Math.ceil(distinct.length / 8);
  return { ticks: distinct.filter((_, i) => i % every === 0), place: (value) => places.get(value), spread: Math.min(0.3 / distinct.length, 0.08) };
}

// All figures of a section come before any drawing, since their number decides their width.
function addFigures(section, titles) {
  return titles.map((title) => add(add(section.querySelector(".charts"), "figure"), "figcaption", { title }, title).parentNode);
}

// Draws the axes, and returns the drawing with a function from places to its coordinates.
function chart(figure, x, y, height) {
  const [title, width] = [figure.textContent, figure.firstChild.clientWidth];
  const svg = add(figure, "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title });
  const at = (across, up) => [58 + across * (width - 72), 8 + (1 - up) * (height - 34)].map((place) => place.toFixed(1));
  const line = ([x1, y1], [x2, y2]) => add(svg, "line", { x1, y1, x2, y2 });
  for (const tick of y.ticks) {
    line(at(0, y.place(tick)), at(1, y.place(tick)));
    add(svg, "text", { x: 52, y: at(0, y.place(tick))[1], dy: 4, "text-anchor": "end" }, brief(tick, 6));
  }
  const longest = Math.floor((width - 72) / x.ticks.length / 6.5);
  for (const tick of x.ticks) {
    const label = [...brief(tick, 4)];
    const shown = label.length > longest && typeof tick !== "number" ? `${label.slice(0, longest - 1).join("")}\u2026` : label.join("");
    line(at(x.place(tick), 0), at(x.place(tick), 1));
    add(add(svg, "text", { x: at(x.place(tick), 0)[0], y: height - 9, "text-anchor": "middle" }, shown), "title", {}, label.join(""));
  }
  return { svg, at };
}

// One metric against another. A few points are labelled with their jobs' values.
function drawTradeOff(section, scored, y, metric, other) {
  const x = numberScale(scored.map((job) => job.metrics[other]), false);
  const { svg, at } = chart(addFigures(section, [data.metrics[other]])[0], x, y, 360);
  for (const job of scored) {
    const across = x.place(job.metrics[other]);
    const [cx, cy] = at(across, y.place(job.metrics[metric]));
    const side = across < 0.75 ? { dx: 8 } : { dx: -8, "text-anchor": "end" };
    if (scored.length <= 16) add(svg, "text", { x: cx, y: cy, dy: 4, ...side }, job.values.map((value) => brief(value)).join(", "));
    connect(add(svg, "circle", { cx, cy, r: 4 }), job);
  }
}

function drawParameters(section, isLog) {
  const metric = section.querySelector("select").selectedIndex;
  const other = document.getElementById("against").selectedIndex - 1;
  const scored = jobs.filter((job) => job.metrics[metric] !== null && job.metrics[other] !== null && (!isLog || job.metrics[metric] > 0));
  if (scored.length === 0) return;
  const y = numberScale(scored.map((job) => job.metrics[metric]), isLog);
  if (other >= 0) return drawTradeOff(section, scored, y, metric, other);
  addFigures(section, [...data.parameters, "job number"]).forEach((figure, i) => {
    const valueOf = (job) => job.values[i] ?? job.number;
    const x = parameterScale(scored.map(valueOf));
    const { svg, at } = chart(figure, x, y, 240);
    for (const job of scored) {
      const jitter = (((job.number * 0.618) % 1) - 0.5) * (x.spread ?? 0);
      const [cx, cy] = at(x.place(valueOf(job)) + jitter, y.place(job.metrics[metric]));
      connect(add(svg, "circle", { cx, cy, r: scored.length > 500 ? 2 : 3.5 }), job);
    }
  });
}

function drawCurves(section, isLog) {
  const names = [...new Set(jobs.flatMap((job) => [...job.curves.keys()]))];
  const isNearObjective = (name) => Number(data.metrics[0]?.includes(name) ?? false);
  names.sort((a, b) => isNearObjective(b) - isNearObjective(a));
  const figures = addFigures(section, names.map((name) => `${name} by step`));
  for (const [index, name] of names.entries()) {
    const pointsOf = (flat) => flat.flatMap((step, i) => (i % 2 === 0 && (!isLog || flat[i + 1] > 0) ? [[step, flat[i + 1]]] : []));
    const curves = jobs.map((job) => [job, pointsOf(job.curves.get(name) ?? [])]).filter(([, points]) => points.length > 0);
    if (curves.length === 0) continue;
    const all = curves.flatMap(([, points]) => points);
    const x = numberScale(all.map(([step]) => step), false);
    const y = numberScale(all.map(([, value]) => value), isLog);
    const { svg, at } = chart(figures[index], x, y, 290);
    for (const [job, points] of curves) {
      const placed = points.map(([step, value]) => at(x.place(step), y.place(value)));
      const [cx, cy] = placed[0];
      connect(placed.length > 1 ? add(svg, "polyline", { points: placed.join(" ") }) : add(svg, "circle", { cx, cy, r: 3.5 }), job);
    }
  }
}

// A section starts on a log scale if a few large values would flatten the rest.
function setUp(id, draw, values) {
  const section = document.getElementById(id);
  const log = section.querySelector("input");
  const sorted = values.filter((value) => value !== null).sort((a, b) => a - b);
  log.checked = sorted[0] > 0 && sorted.at(-1) > 30 * sorted[sorted.length >> 2];
  section.hidden = false;
  section.onchange = () => {
    section.querySelector(".charts").replaceChildren();
    draw(section, log.checked);
    jobs.slice().reverse().forEach(paint);
  };
  addEventListener("resize", section.onchange);
  section.onchange();
}

for (const select of document.querySelectorAll("select")) {
  for (const name of data.metrics) add(select, "option", {}, name);
}
if (jobs.length > 1 && data.metrics.length > 0) setUp("parameters", drawParameters, jobs.map((job) => job.metrics[0]));
if (jobs.some((job) => job.curves.size > 0)) {
  setUp("curves", drawCurves, jobs.flatMap((job) => [...job.curves.values()].flat().filter((_, i) => i % 2 === 1)));
}
jobs.slice(0, jobs.length <= colours.length ? jobs.length : 3).forEach(toggle);
jobs.slice(0, colours.length).reverse().forEach(paint); // The best on top.
