// A table that sorts by any column, and shows only its first rows until the reader asks for more.
//
// A column has a `title` and a `value(item)` to sort by, and may have `text(item)` and `kind(item)`, a class.

const rowsAtFirst = 100;
const isBlank = (value) => value === undefined || value === "" || Number.isNaN(value);

function sortedItems(items, column, sign) {
  if (!column) return items;
  const keyed = items.map((item) => ({ item, value: column.value(item) }));
  keyed.sort((a, b) => isBlank(a.value) - isBlank(b.value) || (isBlank(a.value) ? 0 : sign * compareValues(a.value, b.value)));
  return keyed.map(({ item }) => item);
}

// `id` names the table among the reader's choices. `colourOf(item)` marks a row, and `onPick(item)` takes a click.
function addTable(parent, id, columns, items, { colourOf, onPick }) {
  const [sorted, sign] = Array.isArray(choices[`${id}Order`]) ? choices[`${id}Order`] : [];
  const table = add(add(parent, "div", { class: "frame", id: `${id}-frame` }), "table");
  const headings = add(add(table, "thead"), "tr");
  columns.forEach((column, index) => {
    const isNumeric = items.some((item) => typeof column.value(item) === "number");
    const heading = add(headings, "th", { scope: "col", class: isNumeric ? "number" : "" });
    if (index === sorted) heading.ariaSort = sign > 0 ? "ascending" : "descending";
    add(heading, "button", { id: `${id}-sort-${index}` }, column.title).onclick = () => choose({ [`${id}Order`]: [index, index === sorted ? -sign : 1] });
  });

  const shown = Number(choices[`${id}Rows`]) || rowsAtFirst;
  const body = add(table, "tbody");
  sortedItems(items, columns[sorted], sign).slice(0, shown).forEach((item, index) => {
    const row = paint(add(body, "tr", { id: `${id}-row-${index}`, tabindex: 0, class: colourOf(item) ? "marked" : "" }), colourOf(item));
    row.onclick = () => onPick(item);
    row.onkeydown = (event) => event.key === "Enter" && onPick(item);
    columns.forEach((column, i) => {
      const value = column.value(item);
      const text = column.text?.(item) ?? brief(value, 5);
      add(row, "td", { class: `${headings.cells[i].className} ${column.kind?.(item) ?? ""}`, title: value ?? "" }, text);
    });
  });
  if (items.length <= shown) return;
  const more = add(add(parent, "p", { class: "note" }, `The first ${shown} of ${items.length.toLocaleString("en")}. `), "button", { id: `${id}-more` }, "Show more");
  more.onclick = () => choose({ [`${id}Rows`]: shown + 4 * rowsAtFirst });
}

const parameterColumns = (names) => names.map((title) => ({ title, value: (item) => item.values.get(title) }));
