// Sorts, filters and searches the attention queue. Only the rows on view are in the table.
"use strict";

const table = document.getElementById("queue");
const filters = document.getElementById("filters");
const signalFilters = [...filters.querySelectorAll("[data-signal]")];
const more = document.getElementById("more");
const headers = [...table.tHead.rows[0].cells];
const pageSize = Number(table.dataset.pageSize);
const furtherRows = document.getElementById("further-rows").content;
const byPriority = [...table.tBodies[0].rows, ...furtherRows.querySelectorAll("tr")];
const searchTexts = new Map();
let rows = byPriority;
let limit = pageSize;

function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

function searchText(row) {
  if (!searchTexts.has(row)) {
    searchTexts.set(row, folded(`${row.cells[1].textContent} ${row.dataset.id}`));
  }
  return searchTexts.get(row);
}

// A row passes if any of its reviews has the chosen label, or reaches the chosen number.
function hasSignal(row, control, place) {
  if (!control.value) return true;
  const cell = row.querySelectorAll(".signal")[place];
  if (control.type === "number") return Number(cell.dataset.value) >= control.valueAsNumber;
  return [...cell.children].some((value) => value.textContent === control.value);
}

function matchingRows() {
  const chosen = new FormData(filters);
  const show = chosen.get("show");
  const track = chosen.get("track");
  const words = folded(chosen.get("search")).split(/\s+/).filter(Boolean);
  return rows.filter(
    (row) =>
      (!show || row.dataset.tier === show || row.dataset.reasons.split(" ").includes(show)) &&
      (!track || row.dataset.track === track) &&
      signalFilters.every((control, place) => hasSignal(row, control, place)) &&
      words.every((word) => searchText(row).includes(word)),
  );
}

function draw() {
  const matching = matchingRows();
  const shown = matching.slice(0, limit);
  // Copies, because taking a row out of a long template is slow.
  table.tBodies[0].replaceChildren(...shown.map((row) => row.cloneNode(true)));
  document.getElementById("shown").textContent = matching.length
    ? `Showing ${shown.length.toLocaleString("en")} of ${matching.length.toLocaleString("en")}`
    : "No submission matches.";
  more.hidden = shown.length === matching.length;
}

function sortKey(cell, isNumeric) {
  if (!isNumeric) return folded(cell.textContent.trim()) || null;
  return cell.dataset.value === undefined ? null : Number(cell.dataset.value);
}

function sortBy(header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const isNumeric = "numeric" in header.dataset;
  const keyed = byPriority.map((row) => [sortKey(row.cells[header.cellIndex], isNumeric), row]);
  // Unknown values go last in both directions.
  keyed.sort(([a], [b]) => (a === null) - (b === null) || sign * ((a > b) - (a < b)));
  rows = keyed.map(([, row]) => row);
  drawFirstPage();
}

function drawFirstPage() {
  limit = pageSize;
  draw();
}

for (const header of headers) {
  header.querySelector("button")?.addEventListener("click", () => sortBy(header));
}
filters.addEventListener("input", drawFirstPage);
filters.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => {
  limit += 5 * pageSize;
  draw();
});
// Coming back from a submission, the browser has restored the filters by now.
window.addEventListener("pageshow", draw);
