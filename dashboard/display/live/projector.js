// Projector mode enlarges a lesson and adds keyboard navigation.

/** The page is zoomed so that it is laid out as if the window had this size. */
const PROJECTOR_VIEWPORT = { width: 1060, height: 615 };
const LESSON_KEYS = { ArrowRight: "next", PageDown: "next", ArrowLeft: "prev", PageUp: "prev" };
const PROJECTOR_KEY = "breakeven-projector";

/** Return the storage that keeps the mode on between a course's pages, or null in a sandboxed frame. */
function tabStorage() {
  try {
    return sessionStorage;
  } catch {
    return null;
  }
}

const isProjecting = () => document.documentElement.classList.contains("be-projector");

function applyProjectorMode(on) {
  const zoom = Math.max(1, Math.min(innerWidth / PROJECTOR_VIEWPORT.width, innerHeight / PROJECTOR_VIEWPORT.height));
  document.documentElement.style.setProperty("--be-zoom", zoom);
  document.documentElement.classList.toggle("be-projector", on);
}

function setProjectorMode(on) {
  applyProjectorMode(on);
  tabStorage()?.setItem(PROJECTOR_KEY, on ? "on" : "");
}

addEventListener("click", ({ target }) => target.closest?.(".be-project") && setProjectorMode(!isProjecting()));
addEventListener("resize", () => isProjecting() && applyProjectorMode(true));
if (tabStorage()?.getItem(PROJECTOR_KEY)) applyProjectorMode(true);

addEventListener(
  "keydown",
  (event) => {
    if (!isProjecting() || !document.querySelector(".be-lesson")) return;
    if (event.key === "Escape") return setProjectorMode(false);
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
