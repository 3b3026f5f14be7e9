// Slots that depend on both handles. Each is the sum of an entry from each row, formatted as in display/formatting.py.

const withSeparators = (value, maxDecimals, minDecimals = 0) =>
  value.toLocaleString("en-US", { minimumFractionDigits: minDecimals, maximumFractionDigits: maxDecimals });

const FORMATTERS = {
  number: (value) => value,
  count: (value) => (value >= 1 ? withSeparators(value, 2) : String(Number(value.toPrecision(3)))),
  percent(share) {
    let digits = 1;
    while (share > 0 && share < 1 && digits < 9 && [0, 100].includes(Number((100 * share).toFixed(digits)))) digits++;
    return `${withSeparators(100 * share, digits, digits)}%`;
  },
  money(value, [before, after]) {
    const size = Math.abs(value);
    const digits = size >= 100 || Number.isInteger(size) ? 0 : 2;
    return `${value < 0 ? "-" : ""}${before}${withSeparators(size, digits, digits)}${after}`;
  },
};

/** Return the upper handle's row, plus the slots that also depend on the lower handle. */
function withSums(upper, lower, { sums, money }) {
  const row = { ...upper, $lower_place: lower.$place, $lower_text: lower.$text };
  for (const [slot, format] of Object.entries(sums)) {
    const [a, b] = [Number(upper[`${slot}+`]), Number(lower[`${slot}-`])];
    const isRoundingError = Math.abs(a + b) < 1e-12 * Math.abs(a);
    row[slot] = FORMATTERS[format](isRoundingError ? 0 : Number((a + b).toPrecision(13)), money);
  }
  return row;
}
