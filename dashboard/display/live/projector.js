// A lesson on a projector: large type, and keys that step. The page lays itself out as if it were this size.

const PROJECTED = { width: 1060, height: 615 };
const LESSON_KEYS = { ArrowRight: "next", PageDown: "next", ArrowLeft: "prev", PageUp: "prev" };
const PROJECTOR_KEY = "breakeven-projector";

/** Each lesson of a course is a page of its own, so the tab remembers. A sandboxed frame has no storage. */
function tabStorage() {
  try {
    return sessionStorage;
  } catch {
    return null;
  }
}

const projecting = () => document.documentElement.classList.contains("be-projector");

function project(on) {
  const zoom = Math.max(1, Math.min(innerWidth / PROJECTED.width, innerHeight / PROJECTED.height));
  document.documentElement.style.setProperty("--be-zoom", zoom);
  document.documentElement.classList.toggle("be-projector", on);
}

function switchProjector(on) {
  project(on);
  tabStorage()?.setItem(PROJECTOR_KEY, on ? "on" : "");
}

addEventListener("click", ({ target }) => target.closest?.(".be-project") && switchProjector(!projecting()));
addEventListener("resize", () => projecting() && project(true));
if (tabStorage()?.getItem(PROJECTOR_KEY)) project(true);

addEventListener(
  "keydown",
  (event) => {
    if (!projecting() || !document.querySelector(".be-lesson")) return;
    if (event.key === "Escape") return switchProjector(false);
    const typing = event.target.matches("textarea, input:not([type=range])");
    if (typing || event.altKey || event.ctrlKey || event.metaKey) return;
    const rel = LESSON_KEYS[event.key];
    const track = /^Arrow(Up|Down)$/.test(event.key) && trackOf(document.querySelector(".be-rail"));
    if (!rel && !track) return;
    event.preventDefault();
    event.stopPropagation();
    if (track) track.step(event);
    else document.querySelector(`.be-link[rel=${rel}]`)?.click();
  },
  true,
);
