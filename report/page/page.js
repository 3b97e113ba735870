// Puts the page together. This file's name sorts last, so all that it uses is defined.

function verdictHeader() {
  const gaps = joined([
    report.ranks_not_collected > 0 && `no logs from ${counted(report.ranks_not_collected, "rank")}`,
    report.unread.length > 0 && `${counted(report.unread.length + omitted.unread, "file")} not read`,
  ]);
  const otherFaults = report.findings.filter(finding => finding !== mainFinding && finding.verdict === "fault").length;
  const context = joined([
    mainFinding && known("since", toSeconds(mainFinding.time)),
    report.attempts.length > 1 && `attempt ${report.attempt + 1} of ${report.attempts.length}`,
  ]);
  return el(`header.${report.verdict}`, el("p", verdictLine(report), el("span.hint", context)),
    el("h1", report.summary), mainFinding && adviceList(mainFinding),
    otherFaults > 0 && el("p.caution", `${counted(otherFaults, "more fault")} found: see Other findings, below.`),
    gaps && el("p.caution", `Incomplete input: ${gaps}.`));
}

function settingsSection() {
  const rows = groupBy(report.settings, setting => setting.name).map(values => values.map((setting, index) =>
    el("tr", el("td", index === 0 && el("code", setting.name)),
      el("td", el("code", el(setting.processes < values[0].processes ? "mark" : "span", setting.value || "(empty)"))),
      el("td", counted(setting.processes, "rank")), el("td", nameRanks(setting.ranks)))));
  return rows.length > 0 && section("settings", "Settings that differ between ranks",
    "The rarer values are marked. A difference need not be a fault.",
    table(["setting", "value", "how many", "which"], rows));
}

function otherFindingsSection() {
  const items = report.findings.filter(finding => finding !== mainFinding).map(finding =>
    el("details", el("summary", verdictLine(finding), finding.summary), adviceList(finding),
      operatorSection(finding), chainSection(finding), evidenceSection(finding)));
  return items.length > 0 && section("findings", "Other findings", null, items, andMore(omitted.findings, "in --json"));
}

function attemptsSection() {
  const rows = report.attempts.map((attempt, index) => el("tr",
    el("td.time", index + 1, index === report.attempt && el("b", " (this report)")),
    el("td.time", toSeconds(attempt.first_time)), el("td.time", toSeconds(attempt.last_time)), el("td", attempt.ranks),
    el("td", verdictLine(attempt), el("div", attempt.summary))));
  return rows.length > 1 && section("attempts", "Attempts in these logs", null,
    table(["attempt", "from", "to", "ranks", "outcome"], rows));
}

function unreadSection() {
  const rows = report.unread.map(({file, reason}) => el("tr", el("td", el("code", file)), el("td", reason)));
  return rows.length > 0 && section("unread", "Files not read", "The verdict takes no account of what these hold.",
    table(["file", "reason"], rows), andMore(omitted.unread, "in --json"));
}

function footer() {
  return el("footer.hint", joined([
    `hccl-audit ${report.program_version}`, `input: ${report.inputs}`,
    counted(report.files, "file"), counted(report.lines, "line"), counted(report.operators, "operator"),
    `compared ${counted(report.communicators_compared, "communicator")} of ${report.communicators}`,
  ]));
}

document.title = joined([VERDICTS[report.verdict], nameCause(report), report.inputs, "hccl-audit"]);
document.querySelector("main").replaceWith(el("main",
  verdictHeader(), mapSection(), mainFinding && operatorSection(mainFinding),
  el("div.pair", mainFinding && chainSection(mainFinding), timelineSection()),
  settingsSection(), mainFinding && evidenceSection(mainFinding),
  otherFindingsSection(), attemptsSection(), unreadSection(), footer()));
