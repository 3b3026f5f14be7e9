// Check the answers to exercises. Python sends each correct answer, and the likely wrong answers with their hints.

const DECIMAL = "[-+]?(?:\\d+\\.?\\d*|\\.\\d+)";
const ANSWER = new RegExp(`^(?:(\\d+) (?=\\d+/)|±)?(${DECIMAL})\\s*(?:/\\s*(${DECIMAL})|(%))?$`);
/** Remember the typed answers and each lesson's current set, so that a student can revisit a step without losing them. */
const typedAnswers = new Map();
const lastSets = new Map();

/** Parse an answer such as 3/4, 0.75, 75%, 7 1/2 or ±0.08. Return NaN for anything else. */
function parseAnswer(text) {
  const [, whole = 0, numerator, denominator = 1, percent] = ANSWER.exec(THOUSANDS.test(text) ? text.replace(/[, ]/g, "") : text) ?? [];
  return Number(whole) + numerator / denominator / (percent ? 100 : 1);
}

/** Return whether a value is correct, and the feedback to show. */
function gradeValue(value, { answer, tolerance, wrongAnswers, wrongAnswerTolerance }) {
  const near = (other, distance) => Math.abs(value - other) <= distance + 1e-9;
  if (near(answer, tolerance)) return [true, "Correct."];
  const [, hint] = wrongAnswers.find(([wrong]) => near(wrong, wrongAnswerTolerance)) ?? [];
  if (hint) return [false, hint];
  if (near(answer, 3 * tolerance)) return [false, `Close, but not within ${tolerance}. Check your calculation, and round only at the end.`];
  if (tolerance && answer && Math.abs(value / 100 - answer) <= tolerance) return [false, "If that is a percentage, add the % sign."];
  return [false, "Not quite. Try again, or show the solution."];
}

function gradeBlank(blank) {
  const marking = JSON.parse(blank.dataset.marking);
  const box = blank.querySelector("input");
  if (!box) return gradeValue(trackOf(blank).row.$value, marking);
  const text = box.value.replace(/(\d)([¼-¾⅐-⅞])/, "$1 $2").normalize("NFKC").trim().replaceAll("−", "-").replace("⁄", "/");
  const value = parseAnswer(text);
  if (Number.isFinite(value)) return gradeValue(value, marking);
  if (/^[-+]?\d*,\d+ ?%?$/.test(text)) return [null, `Use a decimal point: ${text.replace(",", ".")}.`];
  return [null, text ? "Enter one number, such as 3/4, 0.75 or 75%." : "Enter an answer."];
}

function showFeedback(blank, [isCorrect, message]) {
  blank.dataset.right = isCorrect;
  blank.querySelector(".be-mark").textContent = message;
}

function showSolutionStep(exercise, button) {
  const hidden = [...exercise.querySelectorAll("ol > [hidden]")];
  if (hidden.length) hidden[0].hidden = false;
  button.textContent = hidden.length > 1 ? "Show the next step" : "End of the solution";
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
  if (target.matches(".be-work")) showSolutionStep(exercise, target);
  if (target.matches(".be-check")) for (const blank of exercise.querySelectorAll(".be-blank")) showFeedback(blank, gradeBlank(blank));
});

addEventListener("keydown", ({ key, target }) => {
  const blank = key === "Enter" && target.closest?.(".be-blank");
  if (blank) showFeedback(blank, gradeBlank(blank));
});

// Feedback applies to the answer that was checked, so clear it when the answer changes.
addEventListener("input", ({ target }) => {
  const blank = target.closest?.(".be-blank");
  if (!blank) return;
  showFeedback(blank, [null, ""]);
  typedAnswers.set(blank.dataset.marking, target.value);
});

function restoreAnswers(root) {
  for (const box of root.querySelectorAll(".be-blank input")) box.value = typedAnswers.get(box.closest(".be-blank").dataset.marking) ?? "";
}

function forgetDraggedMark(root) {
  for (const blank of root.querySelectorAll(".be-blank[data-right]")) showFeedback(blank, [null, ""]);
}
