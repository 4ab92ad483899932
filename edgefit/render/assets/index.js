// Run charts, and the filter over the list of images.
const series = JSON.parse(document.getElementById("series").textContent);

function drawCharts() {
  document.querySelectorAll("figure svg").forEach((svg, chart) => {
    const { values, low, high } = series[chart];
    const isFlagged = (index) => values[index] < (low ?? -Infinity) || values[index] > (high ?? Infinity);
    const limits = [low, high].filter((limit) => limit !== null);
    const indexAt = plot(svg, values, { limits, isFlagged, joined: true });
    svg.onclick = (event) => (location.hash = `image-${indexAt(event) + 1}`);
  });
}

drawCharts();
window.onresize = drawCharts;

document.getElementById("filter").oninput = (event) => {
  const wanted = event.target.value.toLowerCase();
  for (const row of document.getElementById("images").tBodies[0].rows) {
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
  }
};
