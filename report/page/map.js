// The cluster map. A large job gets an overview, with the hosts that matter enlarged above it.

const MOST_LABELLED = 128, MOST_AT_FULL_SIZE = 2048, MOST_ENLARGED = 6, CELLS_PER_ENLARGED_HOST = 64;
const ROLES = {
  culprit: ["culprit", "caused it"],
  victim: ["victim", "waited for others"],
  silent: ["silent rank", "logged no wait"],
  not_collected: ["uncollected rank", "no logs"],
  fine: ["fine rank", "no failure logged"],
};

const firstSuspect = mainFinding && mainFinding.suspects.length ? processes[mainFinding.suspects[0][0]] : null;
const candidates = new Set(
  mainFinding && mainFinding.verdict !== "fault" ? mainFinding.suspects.map(([place]) => processes[place]) : []);
// A candidate must not look healthy.
const roleOf = process =>
  process.role in ROLES && !(process.role === "fine" && candidates.has(process)) ? process.role : "silent";
const nameRole = process => roleOf(process).replace("_", " ");
const isLocated = ([process]) => process.node || process.server;
const processOfCell = new WeakMap();

// A process that lacks its node or its address joins a host that has the other.
function groupByHost() {
  const keyOf = ({node, server}) => JSON.stringify([node, server]);
  const fullKeys = new Map();
  for (const {node, server} of processes.filter(process => process.node && process.server))
    for (const part of [{node, server: null}, {node: null, server}]) fullKeys.set(keyOf(part), keyOf({node, server}));
  const lowestRank = host => host.reduce((low, {rank}) => rank === null ? low : Math.min(low, rank), 2 ** 31);
  return groupBy(processes, process => fullKeys.get(keyOf(process)) || keyOf(process))
    .map(host => host.sort((a, b) => a.device - b.device || a.rank - b.rank))
    .sort((a, b) => !isLocated(a) - !isLocated(b) || lowestRank(a) - lowestRank(b));
}

// A host's whole name wins over parts of names, or worker-1 would bring worker-10 with it.
function search(query) {
  const [, field, low, high = low] = /^(?:(rank|pid|device) *)?(\d+)(?:-(\d+))?$/.exec(query) || [];
  const within = number => number !== null && number >= Number(low) && number <= Number(high);
  const texts = process => [process.node, process.server, nameRole(process), process.state]
    .concat(candidates.has(process) ? "candidate" : []).map(text => (text || "").toLowerCase());
  const tests = low ? (field ? [field] : ["rank", "pid"]).map(name => process => within(process[name])) : [
    process => texts(process).includes(query),
    process => texts(process).some(text => text.includes(query)),
  ];
  return processes.filter(tests.find(test => processes.some(test)) || (() => false));
}

function labelledCell(process) {
  const cell = el(`button.cell.${roleOf(process)}`,
    el("b", mark(roleOf(process)), " ", process.rank === null ? "?" : process.rank),
    el("small", known("dev", process.device) || "dev ?"));
  cell.classList.toggle("candidate", candidates.has(process));
  cell.setAttribute("aria-label", joined([nameProcess(process), nameRole(process), locate(process)]));
  processOfCell.set(cell, process);
  return cell;
}

function labelledHost(host, shown = host) {
  const {node, server} = host.find(process => process.node) || host[0];
  const name = node && node !== "." ? [el("b", node), " ", server] : el("b", server || "unknown host");
  return el("div.host", el("div.name", name), el("div.cells", shown.map(labelledCell)),
    andMore(host.length - shown.length, "in the overview"));
}

function overviewOf(hosts, isSuspect) {
  const overview = el(processes.length > MOST_AT_FULL_SIZE ? "div.overview.dense" : "div.overview");
  const ringed = hosts.filter(host => host.some(isSuspect));
  for (const host of hosts) {
    const strip = overview.appendChild(el("div.strip"));
    for (const process of host) processOfCell.set(strip.appendChild(mark(roleOf(process))), process);
    if (ringed.length > MOST_ENLARGED || !ringed.includes(host)) continue;
    strip.classList.add("ringed");
    const others = processes.filter(isSuspect).length - 1;
    if (host.includes(firstSuspect))
      strip.append(el("span.flag", nameProcess(firstSuspect), others > 0 && ` and ${others} more`));
  }
  return overview;
}

function legend() {
  const entries = Object.entries(ROLES).map(([role, [name, meaning]]) => {
    const count = processes.filter(process => roleOf(process) === role).length;
    return count > 0 && el("li", mark(role), " ", el("b", counted(count, name)), ` (${meaning})`);
  });
  return el("ul.legend", entries,
    candidates.size > 0 && el("li", el("b.candidate", counted(candidates.size, "candidate")), " (not proven)"));
}

function describe(process) {
  if (!process) return el("span.hint", "No device is selected.");
  return [
    el("div", mark(roleOf(process)), " ", el("b", nameProcess(process)), " · ", locate(process)),
    el("div", joined([nameRole(process), candidates.has(process) && "candidate", process.state,
      known("last logged", process.last_time)])),
  ];
}

function mapSection() {
  if (!processes.length) return null;
  const hosts = groupByHost(), large = processes.length > MOST_LABELLED;
  const isSuspect = process => process.role === "culprit" || candidates.has(process);
  const labelled = el("div.labelled", !large && hosts.map(host => labelledHost(host)));
  const details = el("div.details"), found = el("output");
  const box = Object.assign(el("input"), {type: "search", placeholder: "Find a rank, host, pid or state"});
  box.setAttribute("aria-label", box.placeholder);
  const title = `${counted(processes.length, "rank")} on ${counted(hosts.filter(isLocated).length, "host")}`;
  const map = section("map", title,
    "A cell for each device, numbered by rank. Point at one for its details, or click to keep them.",
    el("div.toolbar", legend(), el("div.search", found, box)), labelled,
    large && [el("p.hint", "The whole job in rank order, a strip for each host. Click one to enlarge it."),
      overviewOf(hosts, isSuspect)],
    details);
  let matches = null, selected = null;

  const showDetails = process => details.replaceChildren(el("div", describe(process || firstSuspect)));

  function enlarge() {
    const wanted = process => matches ? matches.has(process) : isSuspect(process);
    const all = hosts.filter(host => host.some(wanted)), shown = all.slice(0, MOST_ENLARGED);
    const rest = andMore(all.length - shown.length, "in the overview");
    if (selected && !shown.some(host => host.includes(selected))) shown.push(hosts.find(h => h.includes(selected)));
    // Ranks of unknown hosts form one group, which may be huge.
    const cellsOf = host => host.length <= CELLS_PER_ENLARGED_HOST ? host
      : host.filter(process => wanted(process) || process === selected).slice(0, CELLS_PER_ENLARGED_HOST);
    labelled.replaceChildren(...shown.map(host => labelledHost(host, cellsOf(host))), rest || "");
  }

  function update() {
    if (large) enlarge();
    for (const cell of map.querySelectorAll(".cell, .strip > .mark")) {
      cell.classList.toggle("dimmed", matches !== null && !matches.has(processOfCell.get(cell)));
      cell.classList.toggle("selected", processOfCell.get(cell) === selected);
    }
    showDetails(selected);
  }

  const processAt = event => processOfCell.get(event.target.closest(".cell") || event.target);
  map.addEventListener("mouseover", event => {
    if (!details.contains(event.target)) showDetails(processAt(event) || selected);
  });
  map.addEventListener("click", event => {
    if (!processAt(event)) return;
    selected = processAt(event);
    update();
  });
  box.addEventListener("input", () => {
    const query = box.value.trim().toLowerCase();
    matches = query ? new Set(search(query)) : null;
    selected = matches && matches.size === 1 ? [...matches][0] : null;
    found.value = matches ? `${counted(matches.size, "rank")} found` : "";
    update();
  });
  update();
  return map;
}

