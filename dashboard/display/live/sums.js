// What follows two handles: each slot is one row's entry plus another's, written as display/formatting.py would.

const grouped = (value, most, least = 0) =>
  value.toLocaleString("en-US", { minimumFractionDigits: least, maximumFractionDigits: most });

const WRITTEN = {
  count: (value) => (value >= 1 ? grouped(value, 2) : String(Number(value.toPrecision(3)))),
  percent(share) {
    let digits = 1;
    while (share > 0 && share < 1 && digits < 9 && [0, 100].includes(Number((100 * share).toFixed(digits)))) digits++;
    return `${grouped(100 * share, digits, digits)}%`;
  },
  money(value, [before, after]) {
    const size = Math.abs(value);
    const digits = size >= 100 || Number.isInteger(size) ? 0 : 2;
    return `${value < 0 ? "-" : ""}${before}${grouped(size, digits, digits)}${after}`;
  },
};

/** The upper handle's row, with the slots that depend on the lower one too. */
function withSums(upper, lower, { sums, money }) {
  const row = { ...upper, $lower_place: lower.$place };
  for (const [slot, form] of Object.entries(sums)) {
    const [a, b] = [Number(upper[`${slot}+`]), Number(lower[`${slot}-`])];
    const dust = Math.abs(a + b) < 1e-12 * Math.abs(a);
    row[slot] = WRITTEN[form](dust ? 0 : Number((a + b).toPrecision(13)), money);
  }
  return row;
}
