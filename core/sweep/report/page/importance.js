// Which parameters mattered: how much of the differences between the jobs each explains.
//
// It is a one-way analysis of variance, on the ranks of the results so that a few diverged jobs do not decide it. The
// share is epsilon squared, from which is taken what chance alone would explain.

const fewestResults = 6;
const mostPartners = 8;

// For each result, the class of its value. Many different numbers are put into classes of equal size.
function classesOf(values) {
  const most = Math.min(Math.max(Math.floor(Math.sqrt(values.length)), 2), 12);
  const count = new Set(values).size;
  if (values.some((value) => typeof value !== "number") || count <= Math.max(most, Math.min(values.length / 2, 12))) return values;
  return ranks(values).map((rank) => Math.floor((rank * most) / values.length));
}

// The variance within the classes, as a share of the whole variance. NaN if no class has two members.
function unexplainedShare(scores, classes) {
  const squares = (some) => (some.length > 1 ? summarize(some).deviation ** 2 * (some.length - 1) : 0);
  const parts = [...partition(scores, (_, i) => classes[i]).values()];
  return Math.min(sum(parts.map(squares)) / (scores.length - parts.length) / (squares(scores) / (scores.length - 1)), 1);
}

// A parameter can matter much and explain nothing alone, as a rate does that is good for one optimiser and bad for
// another. So each also gets the most that it adds together with one other, where there are results enough to tell.
function explainedShares(scores, classes) {
  const alone = classes.map((each) => 1 - unexplainedShare(scores, each));
  return classes.map((own, i) => {
    const pairs = classes.slice(0, mostPartners).map((other, partner) => {
      const both = own.map((value, unit) => `${value}\n${other[unit]}`);
      const isKnown = partner !== i && 2 * new Set(both).size <= scores.length;
      return { partner, paired: isKnown ? 1 - unexplainedShare(scores, both) - alone[i] - alone[partner] : 0 };
    });
    return { index: i, alone: alone[i], ...pairs.reduce((most, pair) => (pair.paired > most.paired ? pair : most), { paired: 0 }) };
  });
}

function drawImportance(section, view) {
  // The replicates of a search's trial would pass for so many trials that agree.
  const isSearch = view.jobs.some((job) => job.isTrial);
  const all = isSearch ? view.settings.filter(isContender) : view.jobs.map((job) => ({ values: job.values, mean: resultOf(job, view.metric) }));
  const units = all.filter((unit) => !Number.isNaN(unit.mean));
  const names = varyingKeys.filter((name) => units.some((unit) => unit.values.get(name) !== units[0].values.get(name)));
  if (units.length < fewestResults || names.length < 2) return;
  const scores = ranks(units.map((unit) => unit.mean));
  const classes = names.map((name) => classesOf(units.map((unit) => unit.values.get(name))));
  const shares = explainedShares(scores, classes).filter(({ alone }) => alone >= 0);
  if (shares.length === 0) return;
  shares.sort((a, b) => b.alone + b.paired - a.alone - a.paired);

  add(addHeading(section, "Which parameters mattered"), "small", {}, `The share of the variance in the ranks of ${view.metric} that each explains.`);
  const list = add(section, "div", { class: "card shares" });
  const percent = (share) => `${Math.round(100 * share)}%`;
  const addShare = (name, parts, text, colour) => {
    add(list, "span", { title: name }, name);
    const bar = paint(add(list, "span"), colour);
    for (const share of parts) add(bar, "i").style.width = `${100 * share}%`;
    add(list, "span", {}, text);
  };
  for (const { index, alone, paired, partner } of shares) {
    const more = paired >= 0.03 ? ` alone, ${percent(paired)} more with ${names[partner]}` : "";
    addShare(names[index], more ? [alone, paired] : [alone], percent(alone) + more, colours[0]);
  }
  const noise = unexplainedShare(scores, units.map((unit) => JSON.stringify(settingKeys.map((name) => unit.values.get(name)))));
  if (data.replicates.length > 0 && noise >= 0) addShare(`noise over ${listed(data.replicates)}`, [noise], percent(noise));
  if (sum(shares.map(({ alone }) => alone)) > 1.1) addNote(section, "The shares add up to more than all, since some parameters changed together.");
}
