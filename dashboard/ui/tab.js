// What the browser keeps, and what it tells Python. docs/hosting.md lists what is kept where.

const TAB = "breakeven-tab";
const SAVED = "breakeven-saved";
const MOST_SAVED = 20;

// Storage may be switched off or full. The page then still has its secret, until it is reloaded.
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
  return { ...(window.breakevenTab ?? read("sessionStorage", TAB)), saved: read("localStorage", SAVED), navigated };
}

function keep({ secret, open, forClass, closed }) {
  window.breakevenTab = { secret, open, forClass };
  write("sessionStorage", TAB, window.breakevenTab);
  const own = open && !open.sample ? [open] : [];
  // Earlier releases stored no digest.
  const sameBytes = (memo) => (memo.digest ? memo.digest === open.digest : memo.size === open.size);
  const replaced = (memo) => own.length && `${memo.files}` === `${open.files}` && sameBytes(memo);
  const stays = (memo) => !replaced(memo) && !memo.files.some((name) => closed.includes(name));
  write("localStorage", SAVED, [...own, ...(read("localStorage", SAVED) ?? []).filter(stays)].slice(0, MOST_SAVED));
}

export default function ({ data, setTriggerValue }) {
  if (data.ask) setTriggerValue("hello", hello());
  if ("ask" in data) window.breakevenWantsDownload = (token) => setTriggerValue("download", token);
  if (data.keep) keep(data.keep);
  if (data.keep?.closed.length) setTriggerValue("forgotten", data.keep.closed);
  if (data.release) dispatchEvent(new CustomEvent("breakeven-release", { detail: data.release }));
}
