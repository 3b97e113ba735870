// One finding: its verdict, its suspects, the operators that differ and the evidence.

const SUSPECTS_LISTED = 4;
const VERDICTS = {fault: "✕ Fault", undecided: "? Undecided", clean: "✓ Clean", note: "Note"};
const STAGES = {init: "during init", link: "during link set-up", exec: "during execution"};
const CAUSES = {
  op_mismatch: "Operator mismatch",
  deadlock: "Deadlock",
  rank_late: "Late rank",
  rank_stuck: "Stuck rank",
  rank_exited: "Rank exited",
  rank_silent: "Silent rank",
  local_error: "Local error",
  network: "Network failure",
  port_in_use: "Port in use",
  config: "Configuration error",
};

const nameCause = ({cause}) => CAUSES[cause] || cause;

function verdictLine(outcome) {
  const badge = el(`span.badge.${outcome.verdict}`, VERDICTS[outcome.verdict] || outcome.verdict);
  return [badge, " ", outcome.cause && el("b", nameCause(outcome), " ", STAGES[outcome.stage]), " "];
}

function suspectLine([place, comm, commRank]) {
  const process = processes[place];
  const alias = comm && commRank !== null && commRank !== process.rank && ` (member ${commRank} of ${comm})`;
  return el("div.suspect", el("b", nameProcess(process)), " · ", locate(process), alias && el("span.hint", alias));
}

function adviceList({verdict, suspects, victims, next_step: nextStep, command}) {
  const item = (label, ...content) => [el("dt", label), el("dd", content)];
  const label = (verdict === "fault" ? "Culprit" : "Candidate") + (suspects.length > 1 ? "s" : "");
  const rest = andMore(suspects.length - SUSPECTS_LISTED, "in the map and in --json");
  return el("dl.advice",
    suspects.length > 0 && item(label, suspects.slice(0, SUSPECTS_LISTED).map(suspectLine), rest),
    victims > 0 && item("Victims", `${counted(victims, "other rank")} only waited.`),
    nextStep && item("Next step", nextStep, command && el("pre.command", command)));
}

// Marks the words that a cell on the other side of the difference lacks.
function operatorCell(cell, step) {
  if (cell.text === null) return el("td", cell.differs ? el("mark", "no operator here") : "");
  const opposed = step.filter(other => cell.differs ? !other.differs : other.differs);
  const others = opposed.length || !cell.differs ? opposed : step.filter(other => other !== cell);
  const disputed = word => others.some(other => !(other.text || "").split(" ").includes(word));
  const words = cell.text.split(" ").map(word => [disputed(word) ? el(cell.differs ? "mark" : "b", word) : word, " "]);
  const td = el("td", el("code", words), others.length > 0 && el("div.place", placeOf(cell)));
  td.title = joined([cell.time, placeOf(cell)]);
  return td;
}

function operatorSection(finding) {
  if (!finding.operators.length) return null;
  const culprits = new Set(finding.verdict === "fault" ? finding.suspects.map(([at]) => `${processes[at].rank}`) : []);
  const heading = ({ranks}) =>
    [nameRanks(ranks), culprits.has((ranks || "").split(/[,-]/)[0]) && [" ", mark("culprit"), " culprit"]];
  const steps = groupBy(finding.operators, cell => cell.step);
  const rows = steps.map(step => {
    const differs = step.some(cell => cell.differs);
    return el(differs ? "tr.differs" : "tr",
      el("td.position", differs && "≠ ", step[0].position), step.map(cell => operatorCell(cell, step)));
  });
  return section("operators", `Operators on ${finding.comm}`,
    `Compared: ${finding.operators[0].channel}. Ranks that issued the same operators share a column.`,
    table(["position", ...steps[0].map(heading)], rows));
}

function evidenceSection({evidence}) {
  const quote = rows => el("figure",
    el("figcaption", el("b", rows[0].shows),
      el("span.place", joined([known("logged by rank", rows[0].rank), rows[0].file]))),
    el("div.lines", rows.map(row => [el("span.hint", row.line), el("code", row.text)])));
  const quotes = groupBy(evidence, row => JSON.stringify([row.rank, row.shows, row.file])).map(quote);
  return quotes.length > 0 && section("evidence", "Evidence", null, quotes);
}

