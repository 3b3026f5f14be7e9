// A plotly figure whose slots are filled from a row of the lookup table, and whose colours come from the theme.

const PLOT_CONFIG = { displayModeBar: false, doubleClick: false, showTips: false, typesetMath: false };
const NO_TRANSITION = { mode: "immediate", transition: { duration: 0 }, frame: { duration: 0, redraw: false } };
const THEME_COLOUR = /^(var\(--be-[\w-]+\))(?:\/([\d.]+))?$/;

/** Return the names of all slots nested in a value. */
function slotsIn(value) {
  if (value === null || typeof value !== "object") return [];
  return value.$slot ? [value.$slot] : Object.values(value).flatMap(slotsIn);
}

/** Return a function that resolves "var(--be-name)" or "var(--be-name)/opacity" to its colour inside `root`. */
function palette(root) {
  const resolved = new Map();
  return (name) => {
    const [, variable, opacity] = THEME_COLOUR.exec(name) ?? [];
    if (!variable) return name;
    if (!resolved.has(variable)) {
      const probe = root.appendChild(document.createElement("i"));
      probe.style.color = variable;
      resolved.set(variable, getComputedStyle(probe).color.match(/[\d.]+/g).slice(0, 3).join(","));
      probe.remove();
    }
    return `rgba(${resolved.get(variable)},${opacity ?? 1})`;
  };
}

class Plot {
  constructor(element, figure, colour) {
    Object.assign(this, { element, figure, colour });
    this.slots = [...new Set(slotsIn([figure.data, figure.layout]))];
    const parts = figure.data.map((trace, index) => {
      const entries = Object.entries(trace).filter(([, value]) => slotsIn(value).length);
      return { index, part: Object.fromEntries(entries), moves: entries.length > 0 };
    });
    // plotly groups the traces that it animates, so include the static ones between them to keep the drawing order.
    const moves = (part) => part.moves;
    this.moving = parts.slice(parts.findIndex(moves), parts.findLastIndex(moves) + 1);
    // Only scatter traces can be animated without a redraw.
    this.canAnimate =
      !slotsIn(figure.layout).length &&
      this.moving.every(({ index }) => (figure.data[index].type ?? "scatter") === "scatter");
    const nudgeable = ({ index, part }) => canNudge(figure.data[index], Object.keys(part), figure.layout);
    this.nudged = this.canAnimate && parts.filter(moves).every(nudgeable) ? parts.filter(moves) : null;
    this.drawings = 0;
  }

  fill(value, isColour = false) {
    if (typeof value === "string") return isColour ? this.colour(value) : value;
    if (value === null || typeof value !== "object") return value;
    if (value.$slot) return this.fill(this.row[value.$slot], isColour);
    if (Array.isArray(value)) return value.map((item) => this.fill(item, isColour));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, this.fill(item, key.includes("color"))]),
    );
  }

  get zoom() {
    return this.element.getBoundingClientRect().width / this.element.offsetWidth;
  }

  draw(row = this.row) {
    this.row = row;
    const { clientWidth: width, clientHeight: height } = this.element;
    this.width = width;
    if (!width) return;
    // plotly is unaware of nudge.js, so force it to redraw unchanged data, and unhide the nodes that were hidden.
    const layout = { ...this.fill(this.figure.layout), width, height, datarevision: ++this.drawings };
    // On a zoomed page plotly misjudges where the plot ends, and would hide the last ticks.
    if (this.zoom > 1.01) for (const axis of [layout.xaxis, layout.yaxis]) if (axis) axis.ticklabeloverflow = "allow";
    for (const node of this.element.querySelectorAll(".point, .textpoint text")) node.style.display = "";
    Plotly.react(this.element, this.fill(this.figure.data), layout, PLOT_CONFIG);
  }

  move(row) {
    const before = this.row;
    this.row = row;
    if (!this.width || this.slots.every((name) => before[name] === row[name])) return;
    if (!this.canAnimate) return this.draw();
    if (this.nudged) {
      for (const { index, part } of this.nudged) Object.assign(this.element.data[index], this.fill(part));
      return this.nudged.every(({ index }) => nudge(this.element, index)) || this.draw();
    }
    const data = this.moving.map(({ part }) => this.fill(part));
    const traces = this.moving.map(({ index }) => index);
    // The promise is rejected when a newer frame replaces this one, which is expected.
    Plotly.animate(this.element, { data, traces }, NO_TRANSITION).catch(() => {});
  }

  /** Return a pointer event's position in pixels within the plot area, with the axes to convert it. */
  locate(event) {
    const { xaxis, yaxis } = this.element._fullLayout;
    const box = this.element.getBoundingClientRect();
    const x = (event.clientX - box.left) / this.zoom - xaxis._offset;
    const y = (event.clientY - box.top) / this.zoom - yaxis._offset;
    return { x, y, xaxis, yaxis, inside: x >= 0 && y >= 0 && x <= xaxis._length && y <= yaxis._length };
  }

  /** Return a function that gives the distance from the pointer to a row's draggable point. */
  distanceFrom(event) {
    const { x, y, xaxis, yaxis } = this.locate(event);
    const { grip } = this.figure;
    const gap = (slot, axis, pixel, row) => (slot ? axis.d2p(row[slot.$slot] ?? NaN) - pixel : 0);
    return (row) => Math.hypot(gap(grip.x, xaxis, x, row), gap(grip.y, yaxis, y, row));
  }
}
