// Values against their number, as residual plots and run charts.
function addTo(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// All dots of one kind are a single path, which stays quick with thousands of them.
function addDots(parent, points, isFlagged) {
  for (const flagged of [false, true]) {
    const dots = points.filter((point, index) => point && isFlagged(index) === flagged);
    addTo(parent, "path", { class: flagged ? "marks flagged" : "marks", d: dots.map((dot) => `M${dot}h0`).join("") });
  }
}

// About four round values between low and high, as text.
function ticks(low, high, finestStep = 0) {
  const rough = Math.max((high - low) / 5, finestStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const decimals = Math.max(0, -Math.floor(Math.log10(step)));
  const labels = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) labels.push((n * step).toFixed(decimals));
  return labels;
}

// Values may be null. Returns the function from a mouse event to the index of the nearest value.
function plot(svg, values, { limits = [], isFlagged = () => false, joined = false }) {
  svg.replaceChildren();
  const { width, height } = svg.getBoundingClientRect();
  const [left, right, top, bottom] = [60, width - 16, 6, height - 20];
  const known = [...values, ...limits].filter((value) => value !== null);
  let low = known.reduce((a, b) => Math.min(a, b), known[0] ?? 0);
  let high = known.reduce((a, b) => Math.max(a, b), low);
  const margin = Math.max(0.08 * (high - low), 1e-9 * Math.abs(high), high > low ? 0 : 0.5);
  [low, high] = [low - margin, high + margin];
  const x = (index) => left + ((index + 0.5) / values.length) * (right - left);
  const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);
  const rule = (value, kind) => addTo(svg, "line", { class: kind, x1: left, x2: right, y1: y(value), y2: y(value) });

  for (const tick of ticks(low, high)) {
    rule(+tick, "grid");
    addTo(svg, "text", { x: left - 6, y: y(+tick) + 4, "text-anchor": "end" }, tick);
  }
  for (const tick of ticks(1, values.length, 1)) {
    addTo(svg, "text", { x: x(tick - 1), y: height - 5, "text-anchor": "middle" }, tick);
  }
  for (const limit of limits) rule(limit, "limit");
  const points = values.map((value, index) => (value === null ? null : [x(index), y(value)]));
  if (joined) addTo(svg, "polyline", { class: "trace", points: points.filter(Boolean).join(" ") });
  addDots(svg, points, isFlagged);

  return (event) => {
    const share = (event.clientX - svg.getBoundingClientRect().left - left) / (right - left);
    return Math.min(Math.max(Math.floor(share * values.length), 0), values.length - 1);
  };
}
