// Lays out the page, and draws it again after each choice. A section that has nothing to show stays empty.

// What every section draws from. `settings` differ in more than their replicates; `groups` are as the reader groups.
function currentView() {
  const { jobs, fault } = applyFilter(String(choices.filter ?? ""));
  const metric = chosen("metric", data.metrics);
  const keys = Array.isArray(choices.groupBy) ? data.parameters.filter((name) => choices.groupBy.includes(name)) : settingKeys;
  const settings = groupJobs(jobs, settingKeys, metric);
  const groups = keys === settingKeys ? settings : groupJobs(jobs, keys, metric);
  const view = { jobs, fault, metric, keys, settings, groups, compared: chosen("compared", choiceKeys) };
  return { ...view, marks: markedGroups(view) };
}

const header = add(document.body, "header");
const toolbar = add(document.body, "nav", { "aria-label": "Filter and group" });
addFilterBox(toolbar);
const sections = Object.entries({
  answer: drawAnswer,
  ...(data.isLive && { jobs: drawJobTable }),
  ...(data.objectives.length > 1 && { "trade-off": drawTradeOff }),
  curves: drawCurves,
  interaction: drawInteraction,
  importance: drawImportance,
  groups: drawGroupTable,
  jobs: drawJobTable,
  parallel: drawParallel,
  scatter: drawScatter,
  "trade-off": drawTradeOff,
  details: drawJobDetails,
}).map(([id, draw]) => [add(document.body, "section", { id }), draw]);
sections.unshift([add(toolbar, "div", { id: "controls" }), drawControls]);
add(document.body, "div", { id: "tip", hidden: "" });

function drawPage() {
  const [view, focused, places] = [currentView(), document.activeElement?.id, scrollPlaces()];
  for (const [section, draw] of sections) {
    // The section keeps its height while it is empty, so that the page does not jump.
    section.style.minHeight = `${section.offsetHeight}px`;
    section.replaceChildren();
    draw(section, view);
    section.style.minHeight = "";
  }
  restoreScroll(places);
  document.getElementById(focused)?.focus({ preventScroll: true });
  showTip(null, null);
}

drawHeader(header);
drawPage();
keepUpToDate(header);
restoreScrollAfterReload();
addEventListener("choice", drawPage);
addEventListener("resize", drawPage);
