// Browser storage, and the messages sent to Python. docs/hosting.md lists what is stored where.

const TAB_KEY = "breakeven-tab";
const SAVED_KEY = "breakeven-saved";
const MAX_SAVED = 20;

// Storage may be disabled or full. The page then keeps its secret in memory until it is reloaded.
function read(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return null;
  }
}

function write(storage, key, value) {
  try {
    window[storage].setItem(key, JSON.stringify(value));
  } catch (error) {
    console.warn(error);
  }
}

function hello() {
  const navigated = !window.breakevenTab && performance.getEntriesByType("navigation")[0]?.type === "navigate";
  return { ...(window.breakevenTab ?? read("sessionStorage", TAB_KEY)), saved: read("localStorage", SAVED_KEY), navigated };
}

function save({ secret, open, forClass, closed }) {
  window.breakevenTab = { secret, open, forClass };
  write("sessionStorage", TAB_KEY, window.breakevenTab);
  const uploaded = open && !open.sample ? [open] : [];
  // Earlier releases stored no digest.
  const sameBytes = (snapshot) => (snapshot.digest ? snapshot.digest === open.digest : snapshot.size === open.size);
  const isReplaced = (snapshot) => uploaded.length && `${snapshot.files}` === `${open.files}` && sameBytes(snapshot);
  const isRetained = (snapshot) => !isReplaced(snapshot) && !snapshot.files.some((name) => closed.includes(name));
  write("localStorage", SAVED_KEY, [...uploaded, ...(read("localStorage", SAVED_KEY) ?? []).filter(isRetained)].slice(0, MAX_SAVED));
}

export default function ({ data, setTriggerValue }) {
  if (data.ask) setTriggerValue("hello", hello());
  if ("ask" in data) window.breakevenWantsDownload = (token) => setTriggerValue("download", token);
  if (data.save) save(data.save);
  if (data.save?.closed.length) setTriggerValue("forgotten", data.save.closed);
  if (data.release) dispatchEvent(new CustomEvent("breakeven-release", { detail: data.release }));
}
