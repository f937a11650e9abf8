// A drawing with two axes. Many marks share one path and one listener, which keeps thousands of jobs quick.

// All figures of a section come before any drawing, since their number decides their width.
function addFigures(section, titles) {
  const row = add(section, "div", { class: "charts" });
  return titles.map((title) => add(add(row, "figure"), "figcaption", { title }, title).parentNode);
}

function addDrawing(figure, height) {
  const width = Math.max(figure.firstChild.clientWidth, 200);
  return { width, svg: add(figure, "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": figure.firstChild.textContent }) };
}

// The pointer's place in a drawing.
const pointerIn = (svg, event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());

const spellPoint = ([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`;
const linePath = (points) => `M${points.map(spellPoint).join("L")}${points.length === 1 ? "h0" : ""}`;
const dotsPath = (points) => points.map((point) => linePath([point])).join("");
const barPath = ([x, top], [, foot]) => `${linePath([[x, top], [x, foot]])}m-3,0h6M${spellPoint([x - 3, top])}h6`;
const addPath = (svg, kind, d, colour) => paint(add(svg, "path", { class: kind, d }), colour);

class Chart {
  constructor(figure, x, y, height) {
    Object.assign(this, { x, y, height, targets: [] }, addDrawing(figure, height));
    this.drawAxes();
    this.ring = add(this.svg, "circle", { class: "ring", r: 0 });
    this.svg.onmousemove = (event) => this.point(event, this.nearest(event));
    this.svg.onmouseleave = (event) => this.point(event, null);
    this.svg.onclick = (event) => this.nearest(event)?.open?.();
  }

  // From places on the scales to coordinates.
  at(across, up) {
    return [58 + across * (this.width - 72), 8 + (1 - up) * (this.height - 34)];
  }

  // From values to coordinates. `shift` moves marks apart that would hide each other.
  place(x, y, shift = 0) {
    return this.at(this.x.place(x) + shift, this.y.place(y));
  }

  add(kind, d, colour) {
    return addPath(this.svg, kind, d, colour);
  }

  // `tip` gives the lines to show for a point, and `open` is called for a click on it.
  listen(point, tip, open) {
    this.targets.push({ point, tip, open });
  }

  nearest(event) {
    const { x, y } = pointerIn(this.svg, event);
    let [best, least] = [null, 20];
    for (const target of this.targets) {
      const distance = Math.hypot(target.point[0] - x, target.point[1] - y);
      if (distance <= least) [best, least] = [target, distance];
    }
    return best;
  }

  point(event, target) {
    const [cx, cy] = target?.point ?? [0, 0];
    for (const [name, value] of Object.entries({ cx, cy, r: target ? 6 : 0 })) this.ring.setAttribute(name, value);
    this.svg.style.cursor = target?.open ? "pointer" : "";
    showTip(event, target?.tip());
  }

  drawAxes() {
    const { x, y, svg } = this;
    for (const tick of y.ticks) {
      this.add("grid", linePath([this.at(0, y.place(tick)), this.at(1, y.place(tick))]));
      add(svg, "text", { x: 52, y: this.at(0, y.place(tick))[1], dy: 4, "text-anchor": "end" }, brief(tick, 6));
    }
    const longest = Math.floor((this.width - 72) / x.ticks.length / 6.5);
    for (const tick of x.ticks) {
      const label = typeof tick === "number" ? brief(tick) : shorten(briefValue(tick), longest);
      this.add("grid", linePath([this.at(x.place(tick), 0), this.at(x.place(tick), 1)]));
      const text = add(svg, "text", { x: this.at(x.place(tick), 0)[0], y: this.height - 9, "text-anchor": "middle" }, label);
      add(text, "title", {}, briefValue(tick));
    }
  }
}
