// Values as text, and their order.

function brief(value, digits = 4) {
  if (typeof value !== "number") return value ?? "";
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  if (Number.isInteger(value) && size < 1e16) return String(value);
  return size < 1e-4 || size >= 1e6 ? rounded.toExponential().replace("e+", "e") : String(rounded);
}

const briefValue = (value) => (value === "" ? "(none)" : brief(value, 6));

// The mean gets the decimals that two digits of its spread take.
function plusMinus(mean, spread) {
  if (!Number.isFinite(spread)) return brief(mean);
  const decimals = 1 - Math.floor(Math.log10(spread));
  if (decimals < 0 || decimals > 7 || Math.abs(mean) >= 1e6) return `${brief(mean)} ± ${brief(spread, 2)}`;
  return `${mean.toFixed(decimals)} ± ${spread.toFixed(decimals)}`;
}

function duration(seconds) {
  if (seconds === 0) return "";
  if (seconds < 100) return `${seconds.toFixed(2)} s`;
  return seconds < 6000 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const listed = (words) => new Intl.ListFormat("en-GB").format(words);

function shorten(text, longest) {
  const letters = [...text];
  return letters.length > longest ? `${letters.slice(0, Math.max(longest - 1, 1)).join("")}…` : text;
}

const collator = new Intl.Collator("en", { numeric: true });

// Numbers come before text.
function compareValues(a, b) {
  const [isNumber, isOtherNumber] = [typeof a === "number", typeof b === "number"];
  return isNumber && isOtherNumber ? a - b : isOtherNumber - isNumber || collator.compare(a, b);
}

const distinct = (values) => [...new Set(values)].sort(compareValues);
