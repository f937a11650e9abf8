// Shows the data that cache_page.cpp has written: a text, and the tokens that each layer and KV head kept of it.

const data = JSON.parse(document.getElementById("data").textContent);
const [layerCount, headCount] = [data.lastKept.length, data.lastKept[0].length];
const upTo = (count) => Array.from({ length: count }, (_, i) => i);

// A layer or head of null stands for all. Updates count from 1, and 0 means that there was none.
const shown = { layer: null, head: null, update: data.updates.length };

const tokensAtUpdate = () => data.updates[shown.update - 1] ?? 0;
const isKept = (lastKept, token) => lastKept[token] >= shown.update;
const chosenOf = (all, index) => (index === null ? all : [all[index]]);
const chosenHeads = () => chosenOf(data.lastKept, shown.layer).flatMap((heads) => chosenOf(heads, shown.head));
const countKeeping = (heads, token) => heads.filter((lastKept) => isKept(lastKept, token)).length;

function describeToken(token, heads) {
  const name = `token ${token}: ${JSON.stringify(data.tokens[token])}`;
  if (token >= tokensAtUpdate()) return [name, "no update has seen it yet"];
  if (heads.length > 1) return [name, `kept by ${countKeeping(heads, token)} of ${heads.length} heads`];
  if (isKept(heads[0], token)) return [name, "kept"];
  const eviction = data.updates.findIndex((read, i) => read > token && i >= heads[0][token]);
  return [name, `evicted at update ${eviction + 1}`];
}

function show(changes) {
  Object.assign(shown, changes);
  draw();
}

function drawHeader(header) {
  document.title = data.title;
  add(header, "h1", {}, data.title);
  const sizes = `The prompt has ${counted(data.promptTokens, "token")}, and the answer ${data.tokens.length - data.promptTokens}.`;
  const slots = `A head held at most ${brief(data.slotsAtAnswer)} slots at the answer and ${brief(data.peak)} at any time, as the layers' mean.`;
  add(header, "p", { id: "sizes" }, `${sizes} The policy runs ${data.schedule}. ${slots}`);
  if (data.updates.length === 0) add(header, "p", { class: "warning" }, "The text ended before the policy's first update, so nothing was evicted.");
}

// Returns a function that makes the controls follow `shown`.
function addControls(toolbar) {
  for (const [key, label, count] of [["layer", "Layer", layerCount], ["head", "KV head", headCount]]) {
    addSelect(add(toolbar, "label", {}, label), key, label, ["all", ...upTo(count).map(String)], "all", (index) => show({ [key]: index === "all" ? null : Number(index) }));
  }
  if (data.updates.length > 1) {
    const slider = add(add(toolbar, "label", {}, "Update"), "input", { id: "update", type: "range", min: 1, max: data.updates.length, value: shown.update });
    slider.oninput = () => show({ update: Number(slider.value) });
  }
  const status = add(toolbar, "span", { id: "status", role: "status" });
  return () => {
    for (const key of ["layer", "head"]) document.getElementById(key).selectedIndex = (shown[key] ?? -1) + 1;
    if (shown.update > 0) status.textContent = `After update ${shown.update} of ${data.updates.length}, with ${counted(tokensAtUpdate(), "token")} read`;
  };
}

// The spans are made once. Returns a function that shades them.
function addText(card) {
  const spans = data.tokens.map((piece, token) => {
    const span = add(card, "span", {}, piece);
    span.classList.toggle("answer", token >= data.promptTokens);
    span.classList.toggle("breaks", piece.startsWith("\n"));
    span.onmousemove = (event) => showTip(event, describeToken(token, chosenHeads()));
    span.onmouseleave = () => showTip(null, null);
    return span;
  });
  return () => {
    const heads = chosenHeads();
    spans.forEach((span, token) => {
      const [isLater, share] = [token >= tokensAtUpdate(), countKeeping(heads, token) / heads.length];
      span.classList.toggle("later", isLater);
      span.classList.toggle("evicted", !isLater && share === 0);
      span.style.setProperty("--share", share);
    });
  };
}

// A row of pixels for each head. In a long text a column stands for several tokens, and shows the share that is kept.
function drawLayer(canvas, heads) {
  const [context, style] = [canvas.getContext("2d"), getComputedStyle(canvas)];
  context.clearRect(0, 0, canvas.width, canvas.height);
  for (let column = 0; column < canvas.width; ++column) {
    const [first, end] = [column, column + 1].map((edge) => Math.floor((edge * data.tokens.length) / canvas.width));
    const tokens = upTo(end - first).map((i) => first + i);
    const isLater = first >= tokensAtUpdate();
    context.fillStyle = style.getPropertyValue(isLater ? "--later" : "--kept");
    heads.forEach((lastKept, head) => {
      context.globalAlpha = isLater ? 0.3 : tokens.filter((token) => isKept(lastKept, token)).length / tokens.length;
      context.fillRect(column, head, 1, 1);
    });
  }
}

// Returns a function that draws the map again.
function addMap(card) {
  for (const title of ["layer", "a row for each KV head, from the first token to the last", "slots"]) add(card, "span", { class: "faint" }, title);
  const rows = data.lastKept.map((heads, layer) => {
    const button = add(card, "button", {}, String(layer));
    button.onclick = () => show({ layer: shown.layer === layer ? null : layer, head: null });
    const canvas = add(card, "canvas", { height: headCount, role: "img", "aria-label": `The tokens that layer ${layer} keeps` });
    canvas.style.height = `${headCount * Math.min(Math.max(Math.floor(560 / layerCount / headCount), 2), 24)}px`;
    const placeOf = (offset, size, count) => Math.min(Math.max(Math.floor((offset / size) * count), 0), count - 1);
    const headAt = (event) => placeOf(event.offsetY, canvas.clientHeight, headCount);
    const tokenAt = (event) => placeOf(event.offsetX, canvas.clientWidth, data.tokens.length);
    canvas.onmousemove = (event) => showTip(event, [`layer ${layer}, head ${headAt(event)}`, ...describeToken(tokenAt(event), [heads[headAt(event)]])]);
    canvas.onmouseleave = () => showTip(null, null);
    canvas.onclick = (event) => show({ layer, head: headAt(event) });
    return { heads, button, canvas, slots: add(card, "span", { class: "number" }) };
  });
  return () => {
    rows.forEach(({ heads, slots }) => (slots.textContent = shown.update > 0 ? heads[0].filter((last) => last >= shown.update).length : ""));
    rows.forEach(({ heads, button, canvas }, layer) => {
      button.setAttribute("aria-pressed", layer === shown.layer);
      canvas.width = Math.max(Math.min(data.tokens.length, canvas.clientWidth), 1);
      drawLayer(canvas, heads);
    });
  };
}

drawHeader(add(document.body, "header"));
const followChoices = addControls(add(document.body, "nav", { "aria-label": "What is shown" }));
addLegend(document.body, [["kept; stronger for more of the chosen heads", "var(--kept)"], ["evicted", "var(--rule)"], ["read after this update", "var(--later)"]]);
const main = add(document.body, "main");
const parts = [followChoices, addText(add(main, "div", { id: "text", class: "card" })), addMap(add(main, "div", { id: "map", class: "card" }))];
add(document.body, "div", { id: "tip", hidden: "" });

function draw() {
  for (const part of parts) part();
}

draw();
addEventListener("resize", draw);
