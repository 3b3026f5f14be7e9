// What is typed counts: Tab goes from box to box, F1 shows a box's hint, and a download waits for the last edit.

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

/** The click that is held back. The run that it waits for may draw its button anew, so that is found by its words. */
let held = null;
const alike = (words) => [...document.querySelectorAll(DOWNLOADS)].filter((each) => each.textContent === words);

addEventListener(
  "click",
  (event) => {
    const button = event.target.closest?.(DOWNLOADS);
    if (!button || held?.released) return;
    event.stopImmediatePropagation();
    if (document.activeElement.matches("input, textarea")) document.activeElement.blur();
    const words = button.textContent;
    held = { token: Math.random().toString(36).slice(2), words, place: alike(words).indexOf(button) };
    button.ariaBusy = true;
    setTimeout(window.breakevenWantsDownload, 0, held.token);
  },
  true,
);

addEventListener("breakeven-release", async ({ detail }) => {
  await window.Breakeven.drawn();
  if (detail !== held?.token) return;
  for (const button of alike(held.words)) button.ariaBusy = null;
  held.released = true;
  alike(held.words)[held.place]?.click();
  held = null;
});
