// Escape leaves presentation mode. If this module is loaded twice, the second handler replaces the first.
document.body.onkeyup = (event) => {
  if (event.key === "Escape") document.querySelector(".be-inline:has(.be-presenting) button")?.click();
};

// Streamlit runs this for each mount, and again whenever its data or the theme changes.
export default function ({ data, parentElement, setTriggerValue }) {
  const whenReady = (then) => (window.Breakeven ? then() : addEventListener("breakeven-ready", then, { once: true }));
  if (data.query !== undefined) {
    history.replaceState(history.state, "", location.pathname + (data.query && `?${data.query}`));
    return undefined;
  }
  if (data.scroll) {
    if (parentElement.scrolledFor !== data.scroll) document.querySelector('[data-testid="stMain"]').scrollTo(0, 0);
    parentElement.scrolledFor = data.scroll;
    return undefined;
  }
  if (data.deferred) {
    whenReady(() => window.Breakeven.setDeferred(data.deferred));
    return undefined;
  }
  whenReady(() => window.Breakeven.show(parentElement, data, (event) => setTriggerValue("event", event)));
  return () => whenReady(() => window.Breakeven.remove(parentElement));
}
