// Marking an exercise. It knows no metric: Python sends each answer, and what each likely slip comes to.

const DECIMAL = "[-+]?(?:\\d+\\.?\\d*|\\.\\d+)";
const ANSWER = new RegExp(`^(?:(\\d+) (?=\\d+/)|±)?(${DECIMAL})\\s*(?:/\\s*(${DECIMAL})|(%))?$`);
/** So that a look back at the lesson costs nothing: what is typed in each box, and each page's last set. */
const typedAnswers = new Map();
const lastSets = new Map();

/** 3/4, 0.75, 75%, 7 1/2 or ±0.08; NaN for anything else. */
function readAnswer(text) {
  const [, whole = 0, top, bottom = 1, percent] = ANSWER.exec(THOUSANDS.test(text) ? text.replace(/[, ]/g, "") : text) ?? [];
  return Number(whole) + top / bottom / (percent ? 100 : 1);
}

/** Whether a value is right, and what to say of it. */
function judge(value, { answer, within, slips, tolerance }) {
  const near = (other, by) => Math.abs(value - other) <= by + 1e-9;
  if (near(answer, within)) return [true, "Right."];
  const slip = slips.find(([wrong]) => near(wrong, tolerance));
  if (slip) return [false, slip[1]];
  if (near(answer, 3 * within)) return [false, `Close, but not within ${within}. Check the working, and round only at the end.`];
  if (within && answer && Math.abs(value / 100 - answer) <= within) return [false, "If that is a percentage, add the % sign."];
  return [false, "Not quite. Try again, or open the working."];
}

function markOf(blank) {
  const marking = JSON.parse(blank.dataset.marking);
  const box = blank.querySelector("input");
  if (!box) return judge(trackOf(blank).row.$value, marking);
  const text = box.value.replace(/(\d)([¼-¾⅐-⅞])/, "$1 $2").normalize("NFKC").trim().replaceAll("−", "-").replace("⁄", "/");
  const value = readAnswer(text);
  if (Number.isFinite(value)) return judge(value, marking);
  if (/^[-+]?\d*,\d+ ?%?$/.test(text)) return [null, `Write ${text.replace(",", ".")}, with a point.`];
  return [null, text ? "Write one number, such as 3/4, 0.75 or 75%." : "This one is still empty."];
}

function showMark(blank, [right, words]) {
  blank.dataset.right = right;
  blank.querySelector(".be-mark").textContent = words;
}

function showWorking(exercise, button) {
  const hidden = [...exercise.querySelectorAll("ol > [hidden]")];
  if (hidden.length) hidden[0].hidden = false;
  button.textContent = hidden.length > 1 ? "Show the next line" : "That is all of it";
  button.ariaDisabled = hidden.length <= 1;
}

addEventListener(
  "click",
  ({ target }) => {
    const link = target.closest?.('.be-link[href*="step=practice"]');
    if (!link) return;
    if (link.matches("p > *")) lastSets.set(link.pathname, link.href);
    else link.href = lastSets.get(link.pathname) ?? link.href;
  },
  true,
);

addEventListener("click", ({ target }) => {
  const exercise = target.closest?.(".be-exercise");
  if (!exercise) return;
  if (target.matches(".be-work")) showWorking(exercise, target);
  if (target.matches(".be-check")) for (const blank of exercise.querySelectorAll(".be-blank")) showMark(blank, markOf(blank));
});

addEventListener("keydown", ({ key, target }) => {
  const blank = key === "Enter" && target.closest?.(".be-blank");
  if (blank) showMark(blank, markOf(blank));
});

// A mark is for the answer that was checked, so it goes when that changes.
addEventListener("input", ({ target }) => {
  const blank = target.closest?.(".be-blank");
  if (!blank) return;
  showMark(blank, [null, ""]);
  typedAnswers.set(blank.dataset.marking, target.value);
});

function restoreAnswers(root) {
  for (const box of root.querySelectorAll(".be-blank input")) box.value = typedAnswers.get(box.closest(".be-blank").dataset.marking) ?? "";
}

function forgetDraggedMark(root) {
  for (const blank of root.querySelectorAll(".be-blank[data-right]")) showMark(blank, [null, ""]);
}
