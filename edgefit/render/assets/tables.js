"use strict";
// A click on a heading sorts its table: by value in columns of numbers, otherwise by text.
const collator = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const numeric = heading.classList.contains("number");
  const compare = (a, b) => (numeric && parseFloat(a) - parseFloat(b)) || collator.compare(a, b);
  const rows = [...table.tBodies[0].rows].map((row) => [row.cells[heading.cellIndex].textContent, row]);
  rows.sort(([a], [b]) => sign * compare(a, b));
  for (const [, row] of rows) table.tBodies[0].append(row);
}

for (const heading of document.querySelectorAll("th")) heading.onclick = () => sortBy(heading);
