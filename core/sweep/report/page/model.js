// The data that page_data.cpp has written, and what the reader has chosen to see of it.
//
// A job has its `values` and `metrics` in the order of data.parameters and data.metrics. Its `config` lists its changes
// to data.config as [key, value], where null removes the key. Each of its `curves` is [name, [step, value, step, ...]].

const data = JSON.parse(document.getElementById("data").textContent);
const baseConfig = new Map(data.config);
const colours = ["#2f6fed", "#e8710a", "#12a594", "#c239b3", "#c9a100", "#e5484d", "#7c5cdb", "#5b9a1b"];

const asNumber = (value) => (typeof value === "string" ? Number(value.replace("inf", "Infinity")) : value);
const byName = (names, values) => new Map(names.map((name, i) => [name, values[i]]).filter(([, value]) => value !== null));

const allJobs = data.jobs.map((job) => ({
  ...job,
  id: `${job.number} ${job.folder}`,
  identity: JSON.stringify(job.values),
  values: byName(data.parameters, job.values),
  metrics: byName(data.metrics, job.metrics.map(asNumber)),
  config: job.config && new Map(job.config),
  curves: new Map(job.curves),
}));

const settingKeys = data.parameters.filter((name) => !data.replicates.includes(name));
const levels = new Map(data.parameters.map((name) => [name, distinct(allJobs.map((job) => job.values.get(name)))]));
const varyingKeys = settingKeys.filter((name) => levels.get(name).length > 1);
// The parameters with so few values that each can have a colour. Those with names for values come first.
const choiceKeys = varyingKeys.filter((name) => levels.get(name).length <= colours.length);
choiceKeys.sort((a, b) => (typeof levels.get(b).at(-1) === "string") - (typeof levels.get(a).at(-1) === "string"));

const colourOfValue = (name, value) => colours[levels.get(name).indexOf(value)];
const isMaximized = (metric) => data.maximized.includes(metric);
// Less is better.
const lossOf = (metric, value) => (isMaximized(metric) ? -value : value);
// NaN for a job without a result. What a pruned job had reached is none.
const resultOf = (job, metric) => (job.status === "done" ? job.metrics.get(metric) ?? NaN : NaN);
const configValue = (job, key) => (job.config?.has(key) ? job.config.get(key) : job.config && baseConfig.get(key)) ?? undefined;
const spellValues = (values, names) => names.map((name) => `${name}=${briefValue(values.get(name))}`).join(" ");

function describeJob(job) {
  const lines = (map) => [...map].map(([name, value]) => `${name} = ${briefValue(value)}`);
  return [`${data.spansFolders ? job.folder : `job ${job.number}`}, ${job.status}`, ...lines(job.values), ...lines(job.metrics)];
}

// The choices live in the address, so they outlast a reload and can be sent along with the file.
const choices = (() => {
  try {
    return { ...JSON.parse(decodeURIComponent(location.hash.slice(1))) };
  } catch {
    return {};
  }
})();

// The reader's choice if it is still among the options, and otherwise the first option.
const chosen = (name, options) => (options.includes(choices[name]) ? choices[name] : options[0]);

function choose(changes) {
  Object.assign(choices, changes);
  history.replaceState(null, "", `#${encodeURIComponent(JSON.stringify(choices))}`);
  dispatchEvent(new Event("choice"));
}
