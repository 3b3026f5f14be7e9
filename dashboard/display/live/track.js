// The slider. It computes no metrics: it selects a row of the lookup table and passes it to a callback.

const PAGE_STEP = 0.05;
const KEY_STEPS = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, End: Infinity, Home: -Infinity };
const KEY_PAGES = { PageUp: 1, PageDown: -1 };
/** As in settings/numbers.py, a comma is accepted only as a thousands separator. */
const THOUSANDS = /^[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?$/;

async function decodeTable(table) {
  const bytes = Uint8Array.from(atob(table), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const columns = Object.entries(await new Response(stream).json());
  return columns[0][1].map((_, i) => Object.fromEntries(columns.map(([name, cells]) => [name, cells[i]])));
}

class Track {
  /** `onMove(row)` updates the page. `onRelease(value, typed)` notifies Python, and is null on an offline page. */
  constructor(root, rows, onMove, onRelease, handleClass = "be-upper") {
    Object.assign(this, { rows, onMove, onRelease, held: false });
    this.range = root.querySelector(`.be-rail input.${handleClass}`);
    this.box = root.querySelector(`.be-box.${handleClass} input`);
    this.status = root.querySelector(".be-status");
    this.jumps = handleClass === "be-upper" ? [...root.querySelectorAll("[data-jump]")] : [];

    this.range.onpointerdown = () => this.hold();
    this.range.oninput = () => this.slide();
    this.range.onchange = this.range.onkeyup = this.range.onblur = () => this.held || this.release();
    this.range.onkeydown = (event) => this.press(event);
    // Listen for blur, because an input that was rebuilt during typing never fires a change event.
    this.box?.addEventListener("blur", () => this.pendingText && this.type());
    this.box?.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && this.pendingText) this.type();
      if (/Arrow(Up|Down)/.test(event.key)) this.step(event);
    });
    for (const button of this.jumps) button.onclick = () => this.jump(Number(button.dataset.jump));
  }

  /** Move to a row that Python computed, adding it as a stop if it is new. */
  accept(row) {
    let index = this.rows.findIndex((stop) => stop.$value >= row.$value);
    if (index < 0) index = this.rows.length;
    if (this.rows[index]?.$value !== row.$value) this.rows.splice(index, 0, row);
    this.released = row.$value;
    this.go(this.rows[index]);
  }

  go(row) {
    if (this.above && row.$value > this.above.row.$value) row = this.above.row;
    this.range.value = row.$place;
    if (row === this.row) return;
    this.row = row;
    this.submitted = null;
    this.range.setAttribute("aria-valuetext", row.$text);
    this.range.style.setProperty("--at", row.$place);
    if (this.box) Object.assign(this.box, { value: row.$text, ariaInvalid: false });
    if (this.status.textContent) this.status.textContent = "";
    for (const button of this.jumps) button.ariaPressed = Number(button.dataset.jump) === row.$value;
    this.onMove(row);
  }

  nearest(distance) {
    let [best, minDistance] = [this.row, Infinity];
    for (const row of this.rows) {
      const gap = distance(row);
      if (gap < minDistance) [best, minDistance] = [row, gap];
    }
    return best;
  }

  neighbour(steps) {
    return this.rows[Math.min(Math.max(this.rows.indexOf(this.row) + steps, 0), this.rows.length - 1)];
  }

  /** Return the stop nearest to a position. If `direction` is not 0, move at least one stop that way. */
  towards(place, direction = 0) {
    if (place <= 0 || place >= 1) return this.neighbour(place <= 0 ? -Infinity : Infinity);
    const row = this.nearest((stop) => Math.abs(stop.$place - place));
    return direction && (row.$value - this.row.$value) * direction <= 0 ? this.neighbour(direction) : row;
  }

  /** Start a drag on the handle or on a chart. `follow` receives the pointer's moves. */
  hold(follow) {
    this.held = true;
    const listening = new AbortController();
    const end = () => {
      listening.abort();
      this.held = false;
      this.release();
    };
    const options = { signal: listening.signal, capture: true };
    if (follow) addEventListener("pointermove", follow, options);
    addEventListener("pointerup", end, options);
    addEventListener("pointercancel", end, options);
  }

  slide() {
    const place = this.range.valueAsNumber;
    // A screen reader changes the value without a pointer or key, and must not be snapped back to the same stop.
    const nudge = !this.held && Math.abs(place - this.row.$place) > 1e-6 && !matchMedia("(hover: none)").matches;
    this.go(this.towards(place, nudge ? Math.sign(place - this.row.$place) : 0));
  }

  press(event) {
    const [steps, pages] = [KEY_STEPS[event.key], KEY_PAGES[event.key]];
    if (!steps && !pages) return;
    event.preventDefault();
    this.go(steps ? this.neighbour(steps) : this.towards(this.row.$place + pages * PAGE_STEP, pages));
  }

  step(event) {
    this.press(event);
    this.release();
  }

  jump(value) {
    this.go(this.nearest((row) => Math.abs(row.$value - value)));
    this.release();
  }

  /** The text in the input, if it has been edited but not submitted. */
  get pendingText() {
    return this.box && this.box.value !== (this.submitted ?? this.row.$text) ? this.box.value : "";
  }

  type() {
    this.submitted = this.box.value;
    const typed = this.box.value.trim().replace("−", "-");
    const value = Number((THOUSANDS.test(typed) ? typed.replace(/[, ]/g, "") : typed) || NaN);
    this.status.textContent = "";
    this.box.ariaInvalid = !Number.isFinite(value);
    if (!Number.isFinite(value)) {
      const advice = /^[-+]?\d*,\d+$/.test(typed) ? `Use a decimal point: ${typed.replace(",", ".")}.` : "Enter a number.";
      this.status.textContent = `${advice} The value is still ${this.row.$text}.`;
    } else if (this.onRelease) {
      this.released = this.row.$value;
      this.onRelease(value, true);
    } else {
      this.jump(value);
      this.box.value = this.submitted = this.row.$text;
      if (Number(this.row.$text) !== value) this.status.textContent = `Rounded to the nearest available value, ${this.row.$text}.`;
    }
  }

  /** Make this the lower of two handles. The pointer controls whichever is nearer. */
  stayUnder(above) {
    this.above = above;
    const rail = this.range.parentElement;
    rail.onpointermove = (event) => {
      if (event.buttons) return;
      const { left, width } = this.range.getBoundingClientRect();
      rail.classList.toggle("be-near-lower", (event.clientX - left) / width < (this.row.$place + above.row.$place) / 2);
    };
  }

  get moved() {
    return this.row.$value !== this.released;
  }

  release() {
    if (!this.moved) return this.onMove(this.row);
    this.released = this.row.$value;
    this.onRelease?.(this.released);
  }
}
