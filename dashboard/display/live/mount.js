// A run of blocks on the page: its HTML, its plots and, in a live panel, its slider.

const ANSWER_WAIT_MS = 15000;
const mounts = new Map();
/** Mounts that have left the page, by digest and oldest first. Drawing plots is most of what a return costs. */
const parked = new Map();
const MOST_PARKED = 30;
let late = {};
/** The headings that were on the page at the last click. One that is not among them is its result. */
let beforeClick = null;

/** Go where a link leads without loading the page again, which is slow. */
function follow(link) {
  if (link.pathname === location.pathname) document.querySelector(".be h1")?.scrollIntoView({ block: "end" });
  history.pushState({}, "", link.href);
  dispatchEvent(new PopStateEvent("popstate"));
}

const parser = document.createElement("template");

/** Give `old` the texts and attributes of `fresh`. False where they differ in more. New elements cost a frame. */
function patch(old, fresh) {
  if (old.childNodes.length !== fresh.childNodes.length) return false;
  return [...fresh.childNodes].every((node, at) => {
    const own = old.childNodes[at];
    if (own.nodeName !== node.nodeName || own.attributes?.length !== node.attributes?.length) return false;
    if (own.nodeValue !== node.nodeValue) own.nodeValue = node.nodeValue;
    for (const { name, value } of node.attributes ?? []) {
      if (!own.hasAttribute(name)) return false;
      if (own.getAttribute(name) !== value) own.setAttribute(name, value);
    }
    return patch(own, node);
  });
}

class Mount {
  constructor() {
    this.root = document.createElement("div");
    this.root.className = "be be-stack";
    this.plots = [];
    this.queue = Promise.resolve();
    this.openFolds = new Set();
    this.sizes = new ResizeObserver(() => {
      for (const plot of this.plots) if (plot.element.clientWidth !== plot.width) plot.draw();
    });
    this.root.onclick = (event) => this.click(event);
    this.root.onchange = ({ target }) => target.dataset.change && this.tell(target.dataset.change, target.value);
    this.root.onkeydown = openOnStep;
    this.root.addEventListener("pointerdown", (event) => this.grab(event), true);
    this.root.addEventListener("toggle", ({ target }) => this.rememberFold(target), true);
  }

  enter(parent) {
    parent.append(this.root);
    for (const plot of this.plots) this.sizes.observe(plot.element);
    return this;
  }

  leave() {
    this.sizes.disconnect();
    this.root.remove();
    this.sent = this.late = null;
    // The digest does not cover these, and another page may change what they rest on.
    for (const element of this.root.querySelectorAll("[data-late]")) element.replaceChildren();
    const digest = this.data?.digest;
    if (!this.plots.length || parked.has(digest) || this.tracks.some((track) => track.moved)) return this.purge();
    parked.set(digest, this);
    if (parked.size <= MOST_PARKED) return undefined;
    const [[oldest, mount]] = parked;
    parked.delete(oldest);
    return mount.purge();
  }

  purge() {
    this.plots.forEach((plot) => Plotly.purge(plot.element));
  }

  async update(data) {
    const rebuilt = data.digest !== this.data?.digest;
    const rows = rebuilt && data.table ? await unpack(data.table) : null;
    // Python's word on the value is out of date while the handle is held, or a newer one is on its way there.
    const awaited = this.sent && data.heard !== this.sent.id && Date.now() - this.sent.time < ANSWER_WAIT_MS;
    if (!awaited) this.sent = null;
    const handled = this.tracks.some((track) => track.held || track.moved || awaited);
    if (rebuilt && handled && data.table) return;
    const was = this.data?.row?.$value;
    this.data = data;
    if (rebuilt) this.build(rows);
    else if (this.track && !handled && (data.release !== null || data.row.$value !== was)) this.accept();
    if (!awaited) resetSelects(this.root);
    this.recolour();
    this.settle();
    this.refuse(data.refusal);
  }

  get tracks() {
    return [this.track, this.lower].filter(Boolean);
  }

  /** Put the handles where Python has them. */
  accept() {
    this.track.accept(this.data.row);
    this.pushedFrom = null;
    this.lower?.accept(this.data.lower_row);
  }

  /** Draw the state of the handles. The upper one pushes the lower before it, and Python does the same. */
  follow() {
    const { track, lower } = this;
    if (!lower) return this.move(track.row);
    if (!lower.row) return undefined;
    // Until the upper one is let go, the lower follows it back to where it was pushed from.
    const home = this.pushedFrom ?? lower.row;
    const wanted = home.$value <= track.row.$value ? home : track.row;
    this.pushedFrom = wanted === home ? null : home;
    if (wanted.$value === lower.row.$value) return this.move(withSums(track.row, lower.row, this.data.lower));
    lower.released = wanted.$value;
    return lower.go(wanted);
  }

  /** Say why the last change was not made, beside the control that asked for it. */
  refuse(message) {
    this.root.querySelector(".be-refusal")?.remove();
    if (!message) return;
    const said = Object.assign(document.createElement("p"), { className: "be-error be-refusal", role: "alert" });
    said.textContent = message;
    const beside = this.root.contains(this.used ?? null) && this.used.closest(".be-track, .be-inline, .be-stack > *");
    if (beside) beside.after(said);
    else this.root.prepend(said);
  }

  build(rows) {
    const { root, data } = this;
    const refocus = this.holdFocus();
    const restorePreview = holdPreview(root);
    const unfinished = this.track?.unfinished;
    if (unfinished) this.track.taken = unfinished; // Or removing its box would count as leaving it.
    const old = this.plots.map((plot) => plot.element);
    root.innerHTML = data.html;
    restoreAnswers(root);
    this.reopenFolds();
    this.sizes.disconnect();
    this.scheme = data.charts.length && getComputedStyle(root).colorScheme;
    const colour = palette(root);
    this.plots = [...root.querySelectorAll(".be-plot")].map((element, i) => new Plot(element, data.charts[i], colour));
    this.slots = [...root.querySelectorAll("[data-slot]")];
    this.row = this.late = null;
    const teller = (action) => (action === null ? null : (value, typed) => this.tell(action, value, typed));
    const follow = () => this.follow();
    this.track = root.querySelector(".be-rail") && new Track(root, rows, follow, teller(data.release));
    this.lower = data.lower && new Track(root, rows, follow, teller(data.lower.release), "be-lower");
    this.lower?.stayUnder(this.track);
    if (this.track) this.accept();
    else if (data.row) this.move(data.row);
    for (const plot of this.plots) {
      plot.element.classList.toggle("be-grip", Boolean(plot.figure.grip));
      plot.draw(this.row ?? {});
      this.sizes.observe(plot.element);
    }
    old.forEach((element) => Plotly.purge(element));
    refocus();
    restorePreview();
    if (unfinished && this.track?.box) this.track.box.value = unfinished;
    if (beforeClick) this.reveal();
  }

  /** A function that puts the focus back after a rebuild. In a table it stays on its row, whose button may go. */
  holdFocus() {
    const row = document.activeElement?.closest("tr:not(.be-preview *)");
    const alike = () => [...this.root.querySelectorAll(row ? "tr" : ":is(a, button, input, summary):not(tr *)")];
    const place = alike().indexOf(row ?? document.activeElement);
    return () => {
      const target = row ? (alike()[place]?.querySelector("a, button") ?? alike()[place]) : alike()[place];
      if (target?.matches("tr")) target.tabIndex = -1;
      target?.focus({ preventScroll: true });
    };
  }

  reveal() {
    const heading = [...this.root.querySelectorAll("[data-reveal]")].find((each) => !beforeClick.has(each.textContent));
    if (!heading) return;
    beforeClick = null;
    // What comes under it is drawn a moment later, and until then there is nowhere to scroll to.
    setTimeout(() => heading.scrollIntoView({ behavior: "smooth", block: "center" }), 250);
  }

  move(row) {
    const before = this.row;
    this.row = row;
    for (const element of this.slots) {
      const cell = row[element.dataset.slot];
      const was = before?.[element.dataset.slot];
      if (cell?.$html === undefined) {
        // Changing a text node, rather than replacing it, spares the browser from matching every style again.
        if (cell === was) continue;
        if (typeof was === "string" && was && cell) element.firstChild.data = cell;
        else element.textContent = cell;
      } else if (cell.$html !== was?.$html) {
        parser.innerHTML = cell.$html;
        if (!patch(element, parser.content)) element.replaceChildren(parser.content);
      }
    }
    if (before) for (const plot of this.plots) plot.move(row);
    if (before && before !== row) forgetDraggedMark(this.root);
    this.settle();
  }

  /** Show the slow results that belong to this very state, and dim whatever is out of date. */
  settle() {
    const { track, data, root } = this;
    this.waiting = Boolean(track?.onRelease && (this.tracks.some((each) => each.moved) || this.sent));
    document.documentElement.classList.toggle("be-moving", [...mounts.values()].some((each) => each.waiting));
    const found = this.waiting || (track && track.row.$value !== data.row.$value) ? undefined : late[data.stamp];
    root.classList.toggle("be-awaiting", !found);
    if (!found || found === this.late) return;
    this.late = found;
    for (const element of root.querySelectorAll("[data-late]")) {
      element.innerHTML = found[element.dataset.late] ?? "<span></span>";
    }
    this.reopenFolds();
  }

  /** Identify a "Details" fold by its position, since its text may change. Deferred results are counted separately. */
  foldKey(fold) {
    const deferred = fold.closest("[data-late]");
    const folds = deferred ? deferred.querySelectorAll("details") : this.root.querySelectorAll("details:not([data-late] *)");
    return `${deferred?.dataset.late}/${[...folds].indexOf(fold)}`;
  }

  rememberFold(fold) {
    if (fold.open) this.openFolds.add(this.foldKey(fold));
    else this.openFolds.delete(this.foldKey(fold));
  }

  reopenFolds() {
    for (const fold of this.root.querySelectorAll(".be-conclusion details")) fold.open = this.openFolds.has(this.foldKey(fold));
  }

  recolour(force = false) {
    if (!this.plots.length) return; // Asking for a style makes the browser work out those of the whole page.
    const scheme = getComputedStyle(this.root).colorScheme;
    if (scheme === this.scheme && !force) return;
    this.scheme = scheme;
    const colour = palette(this.root);
    for (const plot of this.plots) Object.assign(plot, { colour }).draw();
  }

  tell(action, value = null, typed = false) {
    const headings = [...document.querySelectorAll("[data-reveal]")].map((each) => each.textContent);
    const handle = [this.data.release, this.data.lower?.release].indexOf(action);
    this.pushedFrom = null;
    beforeClick = handle < 0 ? new Set(headings) : null;
    this.used = handle < 0 ? document.activeElement : this.track.range;
    clearTimeout(this.forget);
    this.forget = setTimeout(() => (beforeClick = null), 3000);
    this.sent = { id: Math.random().toString(36).slice(2), time: Date.now() };
    this.send({ id: this.sent.id, digest: this.data.digest, action: Number(action), value, handle, typed });
    this.settle();
  }

  plotAt(event) {
    return this.plots.find((plot) => plot.element.contains(event.target));
  }

  grab(event) {
    const plot = this.plotAt(event);
    if (!plot || event.button || event.target.closest(".legend")) return;
    if (plot.element.dataset.click) return this.awaitClick(plot, event);
    if (!plot.figure.grip || !this.track) return;
    const { track } = this;
    const follow = (move) => track.go(track.nearest(plot.distanceFrom(move)));
    // A finger that lands on a chart may only mean to scroll, so it counts once it moves sideways or lifts.
    if (event.pointerType === "touch") this.onLift((lift) => (follow(lift), track.release()));
    else follow(event);
    track.hold(follow);
  }

  /** plotly covers the page while a button is down, so a click on a plot never arrives as one. */
  onLift(then) {
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: true };
    addEventListener("pointerup", (event) => (listening.abort(), then(event)), options);
    addEventListener("pointercancel", () => listening.abort(), options);
  }

  awaitClick(plot, down) {
    const { x, y, xaxis, yaxis, inside } = plot.locate(down);
    if (inside) this.onLift(() => this.tell(plot.element.dataset.click, [xaxis.p2c(x), yaxis.p2c(y)]));
  }

  click(event) {
    const target = event.target.closest("[data-action], .be-menu, .be-link");
    if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (target.href && !this.send) return; // With no app behind the page, a link is the browser's to follow.
    event.preventDefault();
    if (target.href) return follow(target);
    if (target.dataset.action) return this.tell(target.dataset.action);
    return openMenu(target, this);
  }
}

/** The slider of the panel that an element is in. */
function trackOf(element) {
  return [...mounts.values()].find((mount) => mount.root.contains(element))?.track;
}

window.Breakeven = {
  /** Draw `data` inside `parent`, or bring what is there up to date. `send` carries events to Python. */
  show(parent, data, send) {
    if (!mounts.has(parent)) {
      mounts.set(parent, (parked.get(data.digest) ?? new Mount()).enter(parent));
      parked.delete(data.digest);
    }
    const mount = mounts.get(parent);
    mount.send = send;
    return (mount.queue = mount.queue.then(() => mount.update(data)).catch(reportError));
  },

  remove(parent) {
    const mount = mounts.get(parent);
    if (!mount) return;
    mounts.delete(parent);
    mount.leave();
    if (mount.waiting) document.documentElement.classList.remove("be-moving");
  },

  /** Resolves once every mount shows the last that it was sent. */
  drawn() {
    return Promise.all([...mounts.values()].map((mount) => mount.queue));
  },

  setLate(byStamp) {
    late = byStamp;
    for (const mount of mounts.values()) if (mount.data) mount.settle();
  },

  recolour() {
    for (const mount of mounts.values()) mount.recolour(true);
  },
};
dispatchEvent(new Event("breakeven-ready"));
