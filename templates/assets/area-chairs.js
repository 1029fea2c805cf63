// Narrows the table of area chairs to the rows that hold what is typed, and sorts it by any column.
"use strict";

const table = document.getElementById("area-chairs");
const rows = [...table.tBodies[0].rows];
const headers = [...table.tHead.rows[0].cells];

document.getElementById("find").addEventListener("input", ({ target }) => {
  for (const row of rows) row.hidden = !folded(row.textContent).includes(folded(target.value));
});

for (const header of headers) {
  header.querySelector("button").addEventListener("click", () => {
    // Counts begin with the largest, since those are what a chair looks for.
    const before = header.getAttribute("aria-sort");
    const isDescending = before ? before === "ascending" : header.matches(".figure");
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    table.tBodies[0].replaceChildren(...sorted(rows, header, isDescending ? -1 : 1));
  });
}
