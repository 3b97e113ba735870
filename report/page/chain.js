// Who waited for whom. Boxes and arrows are elements, not SVG, so that long names wrap.

const LAST_DEPTH = 6; // the chain's last level takes in all that lie beyond it

function arrow(direction, label) {
  return el(`div.arrow.${direction}`, el("span", label));
}

function rankBox(role, link) {
  const title = link.count === 1 ? nameRanks(link.ranks) : counted(link.count, "rank");
  return el(`div.box.${role}`, el("div", mark(role), " ", el("b", title), role === "culprit" && " (culprit)"),
    link.waits_in && el("div", `in ${link.waits_in}`), link.count > 1 && el("div.hint", nameRanks(link.ranks)));
}

function cycleDrawing(links, finding) {
  const culprits = new Set(finding.suspects.map(([place]) => `${processes[place].rank}`));
  // A rank without a number cannot be told apart here, so it is not called a victim.
  const partOf = ({ranks}) => culprits.has(ranks) || isNaN(ranks) ? "culprit" : "victim";
  const boxes = links.map(link => rankBox(partOf(link), link));
  const beyond = links[links.length - 1].waits_for;
  if (beyond !== links[0].ranks) boxes.push(el("div.box", `${nameRanks(beyond)}, and the rest of the cycle`));
  return el("div.level.cycle", el("div.loop", el("span.back", "waits for"),
    boxes.map((box, index) => [index > 0 && arrow("down", "waits for"), box])));
}

function chainSection(finding) {
  if (!finding.chain.some(link => link.waits_in)) return null;
  const inCycle = finding.chain[0].in_cycle;
  const levels = groupBy(finding.chain, link => link.depth).map(links => {
    if (links[0].in_cycle) return cycleDrawing(links, finding);
    if (links[0].depth === 0) return el("div.root", links.map(link => rankBox("culprit", link)));
    const verb = links.length === 1 && links[0].count === 1 ? "waits for" : "wait for";
    const link = links[0].waits_for === null
      ? el("p.hint.unlinked", "Also waiting, but the logs do not show for whom:")
      : arrow("up", links[0].depth >= LAST_DEPTH ? `${verb}, some through others` : verb);
    return [link, el("div.level", links.map(each => rankBox("victim", each)))];
  });
  const hint = inCycle ? "The ranks at the top wait for each other, so none can go on." : "The cause is at the top.";
  return section("chain", "Who waited for whom", hint, levels);
}

