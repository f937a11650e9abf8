// Making elements. Users' text only ever becomes a text node or a plain attribute, never markup.

function add(parent, name, attributes = {}, text = "") {
  const isDrawing = name === "svg" || parent instanceof SVGElement;
  const element = isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  if (text !== "") element.textContent = text;
  return parent.appendChild(element);
}

function paint(element, colour) {
  if (colour) element.style.setProperty("--colour", colour);
  return element;
}

function addSelect(parent, id, label, options, chosen, onChange) {
  const select = add(parent, "select", { id, "aria-label": label });
  for (const option of options) add(select, "option", {}, option);
  select.selectedIndex = options.indexOf(chosen);
  select.onchange = () => onChange(options[select.selectedIndex]);
}

function addCheckbox(parent, id, text, isChecked, onChange) {
  const label = add(parent, "label");
  const box = add(label, "input", { id, type: "checkbox" });
  label.append(text);
  box.checked = isChecked;
  box.onchange = () => onChange(box.checked);
}

// Returns the heading, for controls to go into.
function addHeading(section, title) {
  return add(section, "h2", {}, title);
}

function addNote(parent, text) {
  add(parent, "p", { class: "note" }, text);
}

// `entries` are pairs of a label and a colour.
function addLegend(parent, entries) {
  const legend = add(parent, "p", { class: "legend" });
  for (const [label, colour] of entries) paint(add(legend, "span", { class: "key", title: label }, label), colour);
}

function showTip(event, lines) {
  const tip = document.getElementById("tip");
  tip.hidden = !lines;
  if (!lines) return;
  tip.textContent = lines.join("\n");
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.max(0, Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8))}px`;
}
