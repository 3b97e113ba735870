// The timeline. Moments crowd at the stall and at the timeout, so the axis bears only numbers and a table the words.

const AXIS = {width: 520, height: 56, margin: 28, y: 38, labelWidth: 48, gapLabelWidth: 130};

const secondsOf = time => Date.parse(`${time.replace(" ", "T")}Z`) / 1000;

function duration(seconds) {
  if (seconds < 60) return `${seconds.toFixed(seconds < 1 ? 3 : 1)} s`;
  const whole = Math.round(seconds), minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? "" : `${Math.floor(minutes / 60)} h `}${minutes % 60} min ${whole % 60} s`;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  element.append(...children);
  return element;
}

function timeAxis(times) {
  const span = times[times.length - 1] - times[0];
  if (!(span > 0)) return null;
  const {width, height, margin, y} = AXIS;
  const xs = times.map(time => margin + (time - times[0]) / span * (width - 2 * margin));
  const parts = [svg("path", {class: "axis", d: `M${margin} ${y}H${width - margin}`})];
  for (let first = 0, last = 0; first < xs.length; first = ++last) {
    while (xs[last + 1] - xs[first] < AXIS.labelWidth) last++;
    parts.push(svg("text", {x: xs[first], y: y - 16}, last > first ? `${first + 1}–${last + 1}` : `${first + 1}`));
  }
  xs.forEach((x, index) => {
    parts.push(svg("path", {class: "tick", d: `M${x} ${y - 9}v18`}));
    if (xs[index + 1] - x < AXIS.gapLabelWidth || index + 1 === xs.length) return;
    const gap = duration(times[index + 1] - times[index]);
    parts.push(svg("text", {class: "gap", x: (x + xs[index + 1]) / 2, y: y + 16}, gap));
  });
  return svg("svg", {viewBox: `0 0 ${width} ${height + 4}`, "aria-hidden": true}, ...parts);
}

function timelineSection() {
  const moments = report.timeline.filter(moment => moment.time);
  if (!moments.length) return null;
  const times = moments.map(moment => secondsOf(moment.time));
  const stall = moments.findIndex(moment => moment.kind === "stall"), origin = times[Math.max(stall, 0)];
  const offset = time => time === origin ? "0" : (time < origin ? "−" : "+") + duration(Math.abs(time - origin));
  const rows = moments.map((moment, index) => el(moment.kind === "fault" ? "tr.differs" : "tr",
    el("td.position", index + 1), el("td.time", moment.time.slice(11)), el("td.time", offset(times[index])),
    el("td", el("b", moment.kind), " · ", moment.text)));
  // Once ranks time out they exit, and a list of LOST ranks would read as a list of causes.
  const lastError = moments.map(moment => moment.kind.endsWith("error")).lastIndexOf(true);
  const timedOut = lastError >= 0;
  const told = timedOut ? Math.max(lastError, moments.map(moment => moment.kind).lastIndexOf("fault")) + 1 : Infinity;
  const headings = ["", "time", stall < 0 ? "since first" : "since stall", "event"];
  const aftermath = rows.length > told && el("details",
    el("summary", `${counted(rows.length - told, "event")} after the timeouts, when ranks shut down`),
    table(headings, rows.slice(told)));
  return section("timeline", "Timeline",
    `From ${moments[0].time.slice(0, 10)}, on one host's clock.` +
      (timedOut ? " Timing out first does not make a rank the cause." : ""),
    timeAxis(times), table(headings, rows.slice(0, told)), aftermath);
}

