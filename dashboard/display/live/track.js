// The slider. It knows no metric: it finds a row of the table and hands it on.

const PAGE_STEP = 0.05;
const KEY_STEPS = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, End: Infinity, Home: -Infinity };
const KEY_PAGES = { PageUp: 1, PageDown: -1 };
/** As in settings/typed.py: a comma only parts thousands. */
const THOUSANDS = /^[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?$/;

async function unpack(table) {
  const bytes = Uint8Array.from(atob(table), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const columns = Object.entries(await new Response(stream).json());
  return columns[0][1].map((_, i) => Object.fromEntries(columns.map(([name, cells]) => [name, cells[i]])));
}

class Track {
  /** `onMove(row)` draws. `onRelease(value, typed)` tells Python, and is null where there is no Python to tell. */
  constructor(root, rows, onMove, onRelease, which = "be-upper") {
    Object.assign(this, { rows, onMove, onRelease, held: false });
    this.range = root.querySelector(`.be-rail input.${which}`);
    this.box = root.querySelector(`.be-box.${which} input`);
    this.said = root.querySelector(".be-said");
    this.jumps = which === "be-upper" ? [...root.querySelectorAll("[data-jump]")] : [];

    this.range.onpointerdown = () => this.hold();
    this.range.oninput = () => this.slide();
    this.range.onchange = this.range.onkeyup = this.range.onblur = () => this.held || this.release();
    this.range.onkeydown = (event) => this.press(event);
    // A box that was drawn anew in the middle of the typing would never report a change.
    this.box?.addEventListener("blur", () => this.unfinished && this.type());
    this.box?.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && this.unfinished) this.type();
      if (/Arrow(Up|Down)/.test(event.key)) this.step(event);
    });
    for (const button of this.jumps) button.onclick = () => this.jump(Number(button.dataset.jump));
  }

  /** Take a row that Python worked out, as a stop of its own if it is not one already. */
  accept(row) {
    let at = this.rows.findIndex((each) => each.$value >= row.$value);
    if (at < 0) at = this.rows.length;
    if (this.rows[at]?.$value !== row.$value) this.rows.splice(at, 0, row);
    this.released = row.$value;
    this.go(this.rows[at]);
  }

  go(row) {
    if (this.above && row.$value > this.above.row.$value) row = this.above.row;
    this.range.value = row.$place;
    if (row === this.row) return;
    this.row = row;
    this.taken = null;
    this.range.setAttribute("aria-valuetext", row.$text);
    this.range.style.setProperty("--at", row.$place);
    if (this.box) Object.assign(this.box, { value: row.$text, ariaInvalid: false });
    if (this.said.textContent) this.said.textContent = "";
    for (const button of this.jumps) button.ariaPressed = Number(button.dataset.jump) === row.$value;
    this.onMove(row);
  }

  nearest(distance) {
    let [best, least] = [this.row, Infinity];
    for (const row of this.rows) {
      const gap = distance(row);
      if (gap < least) [best, least] = [row, gap];
    }
    return best;
  }

  neighbour(steps) {
    return this.rows[Math.min(Math.max(this.rows.indexOf(this.row) + steps, 0), this.rows.length - 1)];
  }

  /** The stop nearest to a place on the track; with `onward`, at least one stop that way. */
  towards(place, onward = 0) {
    if (place <= 0 || place >= 1) return this.neighbour(place <= 0 ? -Infinity : Infinity);
    const row = this.nearest((each) => Math.abs(each.$place - place));
    return onward && (row.$value - this.row.$value) * onward <= 0 ? this.neighbour(onward) : row;
  }

  /** A pointer is down, on the handle or on a chart; `follow` gets its moves. */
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
    // A screen reader nudges the value with no pointer and no key, and must not be snapped back.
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

  /** What stands in the box, if that has been typed and not yet taken. */
  get unfinished() {
    return this.box && this.box.value !== (this.taken ?? this.row.$text) ? this.box.value : "";
  }

  type() {
    this.taken = this.box.value;
    const typed = this.box.value.trim().replace("−", "-");
    const value = Number((THOUSANDS.test(typed) ? typed.replace(/[, ]/g, "") : typed) || NaN);
    this.said.textContent = "";
    this.box.ariaInvalid = !Number.isFinite(value);
    if (!Number.isFinite(value)) {
      const remedy = /^[-+]?\d*,\d+$/.test(typed) ? `Write ${typed.replace(",", ".")}, with a point.` : "That is not a number.";
      this.said.textContent = `${remedy} It is still ${this.row.$text}.`;
    } else if (this.onRelease) {
      this.released = this.row.$value;
      this.onRelease(value, true);
    } else {
      this.jump(value);
      this.box.value = this.taken = this.row.$text;
      if (Number(this.row.$text) !== value) this.said.textContent = `Snapped to the nearest stop, ${this.row.$text}.`;
    }
  }

  /** Make this the lower of two handles. The pointer gets whichever is nearer. */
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
