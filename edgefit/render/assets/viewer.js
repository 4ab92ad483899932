// The photo's zoom, and the link between shapes, rows and the residual plot.
const byId = (id) => document.getElementById(id);
const { unit, edges } = JSON.parse(byId("edges").textContent);
const photo = document.querySelector("#viewer > svg");
const whole = photo.getAttribute("viewBox").split(" ").map(Number);
const NARROWEST_VIEW = 4; // px
let view = whole;

function show(box) {
  view = box;
  photo.setAttribute("viewBox", box.join(" "));
}

function zoom(factor, { x, y } = { x: view[0] + view[2] / 2, y: view[1] + view[3] / 2 }) {
  const shrink = Math.min(Math.max(1 / factor, NARROWEST_VIEW / Math.max(view[2], view[3])), (2 * whole[2]) / view[2]);
  show([x + (view[0] - x) * shrink, y + (view[1] - y) * shrink, view[2] * shrink, view[3] * shrink]);
}

function centreOn([x, y], width, height) {
  show([x - width / 2, y - height / 2, width, height]);
}

const inPhoto = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(photo.getScreenCTM().inverse());
let grip = null;
photo.onpointerdown = (event) => (grip = inPhoto(event));
photo.onpointermove = (event) => {
  const point = inPhoto(event);
  byId("position").value = `x ${point.x.toFixed(2)}, y ${point.y.toFixed(2)} px`;
  if (grip && event.buttons) show([view[0] + grip.x - point.x, view[1] + grip.y - point.y, view[2], view[3]]);
};
window.onpointerup = () => (grip = null);
photo.onwheel = (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / (event.deltaMode ? 8 : 300)), inPhoto(event));
};
byId("whole").onclick = () => show(whole);
byId("closer").onclick = () => zoom(2);
byId("further").onclick = () => zoom(0.5);

const rowOf = (id) => document.querySelector(`#shapes tr[data-ids="${id}"]`);

function mark(state, ids, origin) {
  for (const element of document.querySelectorAll(`.${state}`)) element.classList.remove(state);
  for (const element of [origin, ...ids.flatMap((id) => [byId(`shape-${id}`), rowOf(id)])]) {
    element?.classList.add(state);
  }
}

// A thin line is hard to hit, so each shape gets a wide, unseen twin.
const targets = addTo(photo, "g", { id: "targets", fill: "none" });
const edgePoints = addTo(photo, "g", { id: "edge-points" });

function choose(ids, origin) {
  if (ids.length === 0) return;
  mark("chosen", ids, origin);
  const { points, residuals, rejected } = edges[ids[0]];
  const flagged = new Set(rejected);
  const isFlagged = (index) => flagged.has(index);
  edgePoints.replaceChildren();
  addDots(edgePoints, points, isFlagged);
  const name = rowOf(ids[0]).cells[0].textContent;
  const counts = `${points.length} points, ${rejected.length} rejected`;
  byId("caption").textContent = `Residuals of ${name} in ${unit}: ${counts}. Click one to go there.`;
  const indexAt = plot(byId("plot"), residuals, { isFlagged });
  byId("plot").onclick = (event) => points.length && centreOn(points[indexAt(event)], 24, 24);
}

function link(element, ids, row) {
  element.onmouseenter = () => mark("lit", ids, row);
  element.onmouseleave = () => mark("lit", []);
  element.onclick = () => {
    choose(ids, row);
    if (!row) rowOf(ids[0]).scrollIntoView({ block: "nearest" });
  };
  element.onkeydown = (event) => event.key === "Enter" && element.onclick();
}

for (const shape of byId("overlay").children) {
  const twin = targets.appendChild(shape.cloneNode(true));
  twin.removeAttribute("id");
  link(twin, [shape.id.replace("shape-", "")]);
}
for (const row of document.querySelectorAll("tr[data-ids]")) link(row, row.dataset.ids.split(" ").filter(Boolean), row);
