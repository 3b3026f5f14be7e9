// A preview of the file, with a select in each column's header.

const STEPPING_KEYS = new Set(["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "Home", "End", "PageUp", "PageDown"]);

/** The label of the select that has the focus. It outlives its table, which a change can move into a form and back. */
let focusedSelect = null;
addEventListener("focusin", ({ target }) => (focusedSelect = target.matches?.(".be-preview select") ? target.ariaLabel : null));
addEventListener("pointerdown", ({ target }) => target.closest?.(".be-preview select") || (focusedSelect = null), true);

/** A closed select changes on each of these keys, which would apply every role on the way. Open its list instead. */
function openOnStep(event) {
  const select = event.target;
  if (!select.matches(".be-preview select") || !select.showPicker || !STEPPING_KEYS.has(event.key) || event.altKey) return;
  event.preventDefault();
  select.showPicker();
}

/** Show the roles that Python holds, which differ from the user's choice if it was rejected. */
function resetSelects(root) {
  for (const option of root.querySelectorAll(".be-preview option[selected]:not(:checked)")) option.selected = true;
}

/** Return a function that restores the preview's scroll position and focused select after a rebuild. */
function savePreview(root) {
  const scroller = () => root.querySelector(".be-preview .be-scroll");
  const before = scroller();
  const position = before && [before.scrollLeft, before.scrollTop];
  return () => {
    if (position) scroller()?.scrollTo(...position);
    const selects = [...root.querySelectorAll(".be-preview select")];
    selects.find((select) => select.ariaLabel === focusedSelect)?.focus({ preventScroll: Boolean(position) });
  };
}
