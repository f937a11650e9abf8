// While jobs run, ladon writes this file again and again, and the page reloads itself to show that.

const reloadSeconds = Math.max(3, allJobs.length / 250);
const staleSeconds = 20 * reloadSeconds;

// The places that the page, its tables and its panel are scrolled to outlast drawing again and reloading.
const scrollPlaces = () => [...document.querySelectorAll("#page, .frame, .panel")].map((box) => [box.id, box.scrollLeft, box.scrollTop]);
const restoreScroll = (places) => places.forEach(([id, left, top]) => document.getElementById(id)?.scrollTo(left, top));

function restoreScrollAfterReload() {
  if (!Array.isArray(history.state)) return;
  restoreScroll(history.state);
  history.replaceState(null, "");
  addEventListener("load", () => setTimeout(() => (history.scrollRestoration = "auto")));
}

function keepUpToDate(header) {
  if (!data.isLive) return;
  const advice = "ladon --report with --watch keeps it up to date.";
  const line = add(header, "p", { id: "live" }, `Jobs were still running when this page was written. ${advice}`);
  if (!data.isUpdated) return;
  const age = Date.now() / 1000 - data.written;
  line.textContent = age > staleSeconds ? `Nothing has updated this page for ${duration(age)}. ${advice}` : "Live: the page updates itself. ";
  line.className = age > staleSeconds ? "warning" : "done";
  addCheckbox(line, "pause", "pause", choices.isPaused, (isPaused) => choose({ isPaused }));

  // A reload would close a menu, drop a selection or cut off what is being typed.
  let lastUse = 0;
  for (const use of ["keydown", "pointerdown", "wheel"]) addEventListener(use, () => (lastUse = Date.now()), { passive: true });
  const isInUse = () => Date.now() - lastUse < (document.activeElement?.matches("select, #filter") ? 15000 : 2000) || getSelection().type === "Range";
  setInterval(() => {
    if (choices.isPaused || document.hidden || isInUse()) return;
    history.replaceState(scrollPlaces(), "");
    history.scrollRestoration = "manual";
    location.reload();
  }, 1000 * reloadSeconds);
}
