// Keyboard handling: Tab skips help icons, F1 shows an input's help, and a download waits for the last edit.

const HELP = 'button[aria-label^="Help for"]';
const DOWNLOADS = '[data-testid="stDownloadButton"] button';

addEventListener(
  "keydown",
  (event) => {
    if (event.key === "Tab") for (const button of document.querySelectorAll(HELP)) button.tabIndex = -1;
    const help = event.key === "F1" && event.target.closest('[data-testid="stElementContainer"]')?.querySelector(HELP);
    if (help) {
      event.preventDefault();
      help.focus();
    }
  },
  true,
);

/** The delayed download click. The rerun may rebuild its button, so the button is found by its label. */
let pending = null;
const buttonsLabelled = (label) => [...document.querySelectorAll(DOWNLOADS)].filter((button) => button.textContent === label);

addEventListener(
  "click",
  (event) => {
    const button = event.target.closest?.(DOWNLOADS);
    if (!button || pending?.released) return;
    event.stopImmediatePropagation();
    if (document.activeElement.matches("input, textarea")) document.activeElement.blur();
    const label = button.textContent;
    pending = { token: Math.random().toString(36).slice(2), label, index: buttonsLabelled(label).indexOf(button) };
    button.ariaBusy = true;
    setTimeout(window.breakevenWantsDownload, 0, pending.token);
  },
  true,
);

addEventListener("breakeven-release", async ({ detail }) => {
  await window.Breakeven.drawn();
  if (detail !== pending?.token) return;
  for (const button of buttonsLabelled(pending.label)) button.ariaBusy = null;
  pending.released = true;
  buttonsLabelled(pending.label)[pending.index]?.click();
  pending = null;
});
