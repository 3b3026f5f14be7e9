// A table, as rows of cells with the header first, in CSV, Markdown and LaTeX. Every name stays text.

const oneLine = (text) => text.replace(/[\s\p{Cc}]+/gu, " ").trim();

function csvCell({ text, asFiled }) {
  // Numbers as the page writes them, made fit for a spreadsheet.
  const plain = !asFiled && /^[-+−]?\d[\d,]*(\.\d+)?%?$/.test(text) ? text.replace(/,(?=\d{3}\b)|^\+/g, "").replace("−", "-") : text;
  const runs = new RegExp(`^(?:${ESCAPES.formula})`).test(plain) && !new RegExp(`^${ESCAPES.number}%?$`).test(plain);
  const safe = runs ? `'${plain}` : plain;
  return /[",\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function markdownCell({ text, bold }) {
  const escaped = oneLine(text).replace(new RegExp(ESCAPES.markdown, "g"), "\\$1");
  return bold && escaped ? `**${escaped}**` : escaped;
}

function latexCell({ text, bold }) {
  const escaped = oneLine(text).replace(/-(?=-)|[^-]/gu, (sign) => (sign === "-" ? "-{}" : (ESCAPES.latex[sign] ?? sign)));
  return bold && escaped ? `\\textbf{${escaped}}` : escaped;
}

const TABLE_FORMATS = {
  CSV: { ending: "csv", write: (rows) => rows.map((row) => `${row.map(csvCell)}\r\n`).join("") },
  Markdown: {
    ending: "md",
    write(rows) {
      const [header, ...body] = rows.map((row) => `| ${row.map(markdownCell).join(" | ")} |\n`);
      return [header, `|${rows[0].map((cell) => (cell.words ? " --- |" : " ---: |")).join("")}\n`, ...body].join("");
    },
  },
  LaTeX: {
    ending: "tex",
    write(rows) {
      const [header, ...body] = rows.map((row) => `  ${row.map(latexCell).join(" & ")} \\\\\n`);
      const start = `% Needs \\usepackage{booktabs}\n\\begin{tabular}{${rows[0].map((cell) => (cell.words ? "l" : "r")).join("")}}\n`;
      return [start, "  \\toprule\n", header, "  \\midrule\n", ...body, "  \\bottomrule\n\\end{tabular}\n"].join("");
    },
  },
};

const plainCells = (rows, asFiled = false) => rows.map((row) => row.map((value) => ({ text: String(value ?? ""), words: true, asFiled })));

/** What a table shows at this moment, without its columns of buttons. Small print goes in brackets. */
function cellsOf(table) {
  function read(cell) {
    const copy = cell.cloneNode(true);
    for (const button of copy.querySelectorAll("button")) button.remove();
    for (const small of copy.querySelectorAll("small:not(:empty)")) small.replaceWith(` (${small.textContent})`);
    const text = oneLine(copy.textContent);
    return { text, bold: Boolean(cell.querySelector("strong")), words: cell.matches(".be-words") };
  }
  const rows = [...table.rows].map((row) => [...row.cells].map(read));
  const filled = rows.map((row) => row.filter((_, at) => rows.some((each) => each[at]?.text)));
  return table.tHead ? filled : [filled[0].map(({ words }) => ({ text: "", words })), ...filled];
}
