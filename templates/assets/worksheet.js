// Filters the list of all submissions in a report's folder, where no server can do it.
"use strict";

const form = document.getElementById("filters");
const rows = [...document.querySelectorAll(".case")].map((row) => [row, JSON.parse(row.dataset.filters)]);

function narrow() {
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  const filters = chosen.filter(([name]) => name !== "q");
  const isFound = searchFor(form.elements.q.value);
  let count = 0;
  for (const [row, values] of rows) {
    row.hidden = !(isFound(row) && filters.every(([name, value]) => values[name]?.includes(value)));
    if (!row.hidden) count++;
  }
  document.getElementById("matching").textContent = chosen.length
    ? `${count.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`
    : "";
  history.replaceState(null, "", `?${new URLSearchParams(chosen)}`);
}

for (const [name, value] of new URLSearchParams(location.search)) {
  if (form.elements[name]) form.elements[name].value = value;
}
form.addEventListener("input", narrow);
form.addEventListener("submit", (event) => event.preventDefault());
narrow();
