// A scale has ticks, and gives each value its place from 0 to 1.

const extent = (values) => values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);

function roundNumbers(low, high, isWhole) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = Math.max([1, 2, 5, 10].map((factor) => factor * power).find((size) => (high - low) / size <= 6), isWhole ? 1 : 0);
  const first = Math.ceil(low / step);
  return Array.from({ length: 7 }, (_, i) => (first + i) * step).filter((tick) => tick <= high);
}

// Whether a few large values would flatten the rest.
function suitsLogScale(values) {
  const sorted = Float64Array.from(values).sort();
  return sorted[0] > 0 && sorted.at(-1) > 10 * sorted[sorted.length >> 2];
}

// `shows` says whether a value has a place. One that has none, such as the foot of an error bar, is put at the edge.
function numberScale(all, isLog = false) {
  const to = isLog ? Math.log10 : (value) => value;
  const shows = (value) => Number.isFinite(to(value));
  const values = all.filter(shows);
  const [least, most] = values.length > 0 ? extent(values).map(to) : [0, 1];
  const margin = (most - least) * 0.05 || Math.abs(most) * 0.1 || 1;
  const [low, high] = [least - margin, most + margin];
  let ticks = isLog ? roundNumbers(low, high, true).map((power) => 10 ** power) : roundNumbers(low, high, values.every(Number.isInteger));
  if (isLog && ticks.length < 3) {
    const powers = [0, 1, 2].map((i) => 10 ** (Math.floor(low) + i));
    ticks = powers.flatMap((power) => [power, 2 * power, 5 * power]).filter((tick) => to(tick) >= low && to(tick) <= high);
    if (ticks.length < 2) ticks = roundNumbers(10 ** low, 10 ** high, false);
  }
  return { ticks, shows, place: (value) => Math.min(Math.max((to(value) - low) / (high - low) || 0, 0), 1) };
}

// The reader's choice of a log scale holds for every metric. Until there is one, the values decide.
const metricScale = (values) => numberScale(values, choices.scale === "log" || (choices.scale !== "linear" && suitsLogScale(values.filter(Number.isFinite))));

// A few round values stand side by side, each in a slot. Other numbers get a log scale if a search drew them on one, or
// if they lie more evenly on it.
function parameterScale(all, name) {
  const values = distinct(all);
  const isDrawn = (value) => !Number.isInteger(value) && Number(value.toPrecision(6)) !== value;
  if (values.every((value) => typeof value === "number") && (values.length > 6 || values.some(isDrawn))) {
    const [low, middle, high] = [0, values.length >> 1, -1].map((i) => values.at(i));
    return numberScale(values, low > 0 && (data.logarithmic.includes(name) || (high / low >= 30 && middle < (low + high) / 5)));
  }
  const places = new Map(values.map((value, i) => [value, (i + 0.5) / values.length]));
  const every = Math.ceil(values.length / 8);
  return { ticks: values.filter((_, i) => i % every === 0), shows: () => true, place: (value) => places.get(value), slot: 1 / values.length };
}
