// The filter box. It takes what --where takes, with spaces between the conditions, and plain words to search for.

const orders = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };

function valueAt(job, key, isAboutNumbers) {
  if (key === "status") return job.status;
  const [metric, setting] = [job.metrics.get(key), configValue(job, key) ?? job.values.get(key)];
  const value = isAboutNumbers && data.metrics.includes(key) ? metric : setting ?? metric;
  if (value !== undefined) return value;
  if (key.startsWith("metrics.")) return job.metrics.get(key.slice(8));
  if (key.startsWith("config.")) return configValue(job, key.slice(7)) ?? job.values.get(key.slice(7));
  return key === "job" ? job.number : undefined;
}

// Returns a test for jobs. Throws an Error that says what is wrong.
function parseCondition(term) {
  const unquoted = (text) => text.replace(/^(["'])(.*)\1$/, "$2");
  const [, key, sign, written] = term.match(/^([^!<>="']+)(!=|<=|>=|==|=|<|>)(.*)$/) ?? [];
  if (!key) {
    const word = unquoted(term).toLowerCase();
    return (job) => [job.status, job.folder, job.error ?? "", ...job.values.values()].some((text) => String(text).toLowerCase().includes(word));
  }
  const wanted = /^["'[]/.test(written) ? [unquoted(written)] : written.split(",");
  const numbers = wanted.map((text) => (text === "" ? NaN : asNumber(text)));
  const valueOf = (job) => valueAt(job, key, !Number.isNaN(numbers[0]));
  if (allJobs.every((job) => valueOf(job) === undefined)) throw new Error(`no job has a config key or a metric '${key}'`);
  if (Object.hasOwn(orders, sign)) {
    if (wanted.length > 1 || Number.isNaN(numbers[0])) throw new Error(`expected a number after ${key}${sign}`);
    return (job) => typeof valueOf(job) === "number" && orders[sign](valueOf(job), numbers[0]);
  }
  // A number also fits as the page shows it, which is rounded.
  const isWanted = (value) => wanted.includes(brief(value, 6)) || (typeof value === "number" && numbers.some((number) => number === value));
  return (job) => valueOf(job) !== undefined && isWanted(valueOf(job)) === (sign !== "!=");
}

// A faulty filter keeps every job.
function applyFilter(text) {
  try {
    const terms = text.replace(/\s*(!=|<=|>=|=|<|>)\s*/g, "$1").match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
    const tests = terms.map(parseCondition);
    return { jobs: allJobs.filter((job) => tests.every((test) => test(job))), fault: "" };
  } catch (error) {
    return { jobs: allJobs, fault: error.message };
  }
}
