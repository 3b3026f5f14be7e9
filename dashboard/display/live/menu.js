// The one control that saves any chart or table. All is made in the browser, from what is on show.

function download(name, ending, parts) {
  const link = document.createElement("a");
  link.download = `${name.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").toLowerCase()}.${ending}`;
  // Excel reads a CSV as UTF-8 only after this mark.
  link.href = URL.createObjectURL(new Blob(ending === "csv" ? ["\ufeff", ...parts] : parts));
  link.click();
  setTimeout(URL.revokeObjectURL, 60000, link.href);
}

/** The menu's lines: each has a label, and what each of its buttons does. */
function chartChoices(plot, track) {
  const name = plot.element.ariaLabel;
  const slider = track && { label: track.range.ariaLabel, text: track.row.$text, moves: plot.slots.length > 0 };
  const pictures = (size) =>
    ["png", "svg"].map((format) => [
      format.toUpperCase(),
      async () => download(`${name} ${size}`, format, await pictureOf(plot, SIZES[size], format, slider)),
    ]);
  return {
    "For a slide": pictures("slide"),
    "For a journal column": pictures("column"),
    "Its data": [["CSV", () => download(name, "csv", [TABLE_FORMATS.CSV.write(plainCells(numbersOf(plot)))])]],
  };
}

function tableChoices(name, rows) {
  const each = (act) => Object.entries(TABLE_FORMATS).map(([label, format]) => [label, () => act(format.write(rows), format)]);
  const saves = { Download: each((text, { ending }) => download(name, ending, [text])) };
  // A page that is served without HTTPS from another machine has no clipboard.
  return navigator.clipboard ? { Copy: each((text) => navigator.clipboard.writeText(text)), ...saves } : saves;
}

function choicesFor(button, mount) {
  const name = button.ariaLabel.replace(/^Save (the )?/, "");
  if (button.dataset.cells) return tableChoices(name, plainCells(JSON.parse(button.dataset.cells), true));
  const owner = button.closest(".be-table, .be-chart, .be-rail");
  const plot = mount.plots.find((each) => owner.contains(each.element));
  return plot ? chartChoices(plot, mount.track) : tableChoices(name, cellsOf(owner.querySelector("table")));
}

/** A threshold that was typed a moment ago is on show only once Python has worked it out. */
async function answered(mount) {
  const until = Date.now() + ANSWER_WAIT_MS;
  while (mount.waiting && Date.now() < until) await new Promise((done) => setTimeout(done, 50));
  await mount.queue;
}

/** It lives outside the mount, which may be drawn anew while it is open, so each choice is looked up on its click. */
function openMenu(button, mount) {
  const place = [...mount.root.querySelectorAll(".be-menu")].indexOf(button);
  const current = () => mount.root.querySelectorAll(".be-menu")[place] ?? button;
  const menu = Object.assign(document.createElement("div"), { className: "be be-choices", popover: "auto", role: "menu" });
  menu.style.colorScheme = getComputedStyle(mount.root).colorScheme;
  for (const [label, choices] of Object.entries(choicesFor(button, mount))) {
    const line = menu.appendChild(document.createElement("div"));
    line.append(Object.assign(document.createElement("span"), { textContent: label }));
    choices.forEach(([words], at) => {
      const item = Object.assign(document.createElement("button"), { type: "button", className: "be-button", role: "menuitem" });
      Object.assign(item, { textContent: words, ariaLabel: `${label}: ${words}` });
      item.onclick = async () => {
        await answered(mount);
        await choicesFor(current(), mount)[label][at][1]();
        if (label === "Copy") item.textContent = "Copied";
        setTimeout(() => menu.isConnected && menu.hidePopover(), label === "Copy" ? 600 : 0);
      };
      line.append(item);
    });
  }
  menu.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    const items = [...menu.querySelectorAll("button")];
    if (step) (event.preventDefault(), items.at((items.indexOf(event.target) + step) % items.length).focus());
  };
  menu.ontoggle = ({ newState }) => {
    if (newState === "open") return;
    if (menu.contains(document.activeElement) || document.activeElement === document.body) current().focus({ preventScroll: true });
    menu.remove();
  };
  document.body.appendChild(menu).showPopover();
  const [from, own] = [button.getBoundingClientRect(), menu.getBoundingClientRect()];
  menu.style.left = `${Math.max(from.right - own.width, 8)}px`;
  menu.style.top = `${from.bottom + own.height < innerHeight ? from.bottom : from.top - own.height}px`;
  menu.querySelector("button").focus();
}
