// Means, and whether two of them differ. This follows core/sweep/results/statistics.cpp, so that page and terminal agree.

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

// The deviation is the sample's, and NaN for one number. NaN is left out.
function summarize(all) {
  const numbers = all.filter((number) => !Number.isNaN(number));
  const count = numbers.length;
  const mean = numbers.every((number) => number === numbers[0]) ? numbers[0] ?? NaN : sum(numbers) / count;
  return { count, mean, deviation: count > 1 ? Math.sqrt(sum(numbers.map((number) => (number - mean) ** 2)) / (count - 1)) : NaN };
}

// The t that Student's distribution exceeds in size 5% of the time. With t = sqrt(degrees) tan(angle), the density of
// the angle is cos(angle)^(degrees - 1), which is summed by the midpoint rule.
function criticalT(degrees) {
  const steps = 4000;
  const width = Math.PI / 2 / steps;
  const slices = Array.from({ length: steps }, (_, i) => Math.cos((i + 0.5) * width) ** (degrees - 1));
  let [left, i] = [0.95 * sum(slices), 0];
  while (left > slices[i]) left -= slices[i++];
  return Math.sqrt(degrees) * Math.tan((i + left / slices[i]) * width);
}

// Half the width of Welch's 95% confidence interval for the difference of two means. NaN unless each has a deviation.
function marginOfDifference(one, other) {
  const errorOf = (each) => each.deviation / Math.sqrt(each.count);
  const error = Math.hypot(errorOf(one), errorOf(other));
  if (!Number.isFinite(error)) return NaN;
  const share = (each) => (errorOf(each) / error) ** 4 / (each.count - 1);
  return error === 0 ? 0 : error * criticalT(1 / (share(one) + share(other)));
}

// Equal numbers share the mean of their ranks.
function ranks(numbers) {
  const order = numbers.map((_, i) => i).sort((a, b) => numbers[a] - numbers[b]);
  const result = [];
  for (let start = 0, end = 0; start < order.length; start = end) {
    while (end < order.length && numbers[order[end]] === numbers[order[start]]) ++end;
    for (let i = start; i < end; ++i) result[order[i]] = (start + end - 1) / 2;
  }
  return result;
}

// A Map from each key to its items, in the order of their first appearance.
function partition(items, keyOf) {
  const parts = new Map();
  items.forEach((item, i) => {
    const key = keyOf(item, i);
    if (!parts.has(key)) parts.set(key, []);
    parts.get(key).push(item);
  });
  return parts;
}

// The items that no other one matches in every loss and beats in one. `lossesOf` gives numbers of which less is better.
function paretoFront(items, lossesOf) {
  const scored = items.map((item) => ({ item, losses: lossesOf(item) })).filter(({ losses }) => !losses.some(Number.isNaN));
  scored.sort((a, b) => a.losses.map((loss, i) => loss - b.losses[i]).find(Boolean) ?? 0);
  const beats = (a, b) => a.every((loss, i) => loss <= b[i]) && a.some((loss, i) => loss < b[i]);
  const front = [];
  for (const each of scored) if (!front.some((other) => beats(other.losses, each.losses))) front.push(each);
  return front.map(({ item }) => item);
}
