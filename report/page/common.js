// The data, and the words and elements that all sections share. The build joins the scripts in name order.

const {report, omitted, processes: columns} = JSON.parse(document.getElementById("data").textContent);

const processes = columns.role.cells.map((_, row) => {
  const process = {};
  for (const name in columns) {
    const {cells, texts} = columns[name];
    process[name] = texts.length && cells[row] !== null ? texts[cells[row]] : cells[row];
  }
  return process;
});

const mainFinding = report.verdict === "clean" ? undefined : report.findings[0];

// Makes "tag.class.class". Strings become text nodes, so log text is never markup. Null and false are left out.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

function section(name, title, hint, ...content) {
  return el(`section.${name}`, el("h2", title), hint && el("p.hint", hint), content);
}

function table(headings, rows) {
  const head = el("thead", el("tr", headings.map(heading => el("th", heading))));
  return el("div.scrolls", el("table", head, el("tbody", rows)));
}

const numberFormat = new Intl.NumberFormat("en");
const counted = (count, noun) => `${numberFormat.format(count)} ${noun}${count === 1 ? "" : "s"}`;
const andMore = (count, where) => count > 0 && el("p.hint", `and ${numberFormat.format(count)} more, ${where}`);
const known = (label, value) => value === null ? null : `${label} ${value}`;
const joined = parts => parts.filter(Boolean).join(" · ");
const toSeconds = time => time && time.slice(0, 19);
const placeOf = row => row.file && (row.line === null ? row.file : `${row.file}:${row.line}`);
const nameRanks = ranks => `${/[,-]/.test(ranks) ? "ranks" : "rank"} ${(ranks || "?").replace(/,/g, ", ")}`;
const nameProcess = process => known("rank", process.rank) || "unknown rank";
const mark = role => el(`i.mark.${role}`);

function locate(process) {
  const node = process.node === "." ? null : process.node || "no logs";
  return joined([node, process.server, known("device", process.device), known("pid", process.pid)]);
}

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return [...groups.values()];
}

