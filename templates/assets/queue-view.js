// Which rows a view of the queue holds, and in what order. A view is a URL's parameters.
"use strict";

// Drops accents, letter case and apostrophes, and turns other punctuation into single spaces.
function folded(text) {
  const letters = text.normalize("NFKD").replace(/[\p{M}'’]/gu, "").toLowerCase();
  return letters.replace(/[^\p{L}\p{N}]+/gu, " ").trim();
}

// The number or id in "#123", "Submission123" or a pasted link. Null for an ordinary word.
function namedBy(word) {
  if (!/^https?:\/\/|^openreview\.net\//.test(word)) {
    return word.match(/^(?:#|(?:.*\/)?(?:submission|paper)[_#]?)(\d+)\b/i)?.[1] ?? null;
  }
  const [path, query] = word.split("#")[0].split("?");
  const parameters = new URLSearchParams(query);
  return parameters.get("id") ?? parameters.get("p") ?? path.match(/\/(\d+)\/?$/)?.[1] ?? null;
}

const searchTexts = new WeakMap();

function searchText(row) {
  if (!searchTexts.has(row)) {
    const { id, people = "", typed = "" } = row.dataset;
    searchTexts.set(row, folded(`${row.querySelector(".paper").textContent} ${id} ${people} ${typed}`));
  }
  return searchTexts.get(row);
}

function searchFor(text) {
  const all = text.replace(/\b(submission) (?=\d)/gi, "$1").split(/\s+/);
  // An id may look like "paper12" too.
  const names = new Set(all.filter(namedBy).flatMap((word) => [namedBy(word), word]));
  const words = all.filter((word) => !namedBy(word)).map(folded);
  return (row) =>
    (!names.size || names.has(row.dataset.id) || names.has(row.dataset.number)) &&
    words.every((word) => searchText(row).includes(word));
}

function reasonsOf(row) {
  return row.dataset.reasons.split(" ");
}

function kindsOf(row) {
  return row.dataset.kinds.split(" ");
}

// A row passes if any of its reviews has the chosen label, or reaches the chosen number.
function hasSignal(row, control, place, wanted) {
  const cell = row.querySelectorAll(".signal")[place];
  if (control.type === "number") return Number(cell.dataset.value) >= Number(wanted);
  return [...cell.children].some((value) => value.textContent === wanted);
}

// Each filter that is set, as a test of a row.
function testsOf(view, signalControls) {
  const tests = [];
  const add = (name, test) => {
    const values = view.getAll(name).filter(Boolean);
    if (values.length) tests.push((row) => values.some((value) => test(row, value)));
  };
  add("tier", (row, tier) => row.dataset.tier === tier);
  add("kind", (row, kind) => kindsOf(row).includes(kind));
  add("track", (row, track) => row.dataset.track === track);
  add("subject_area", (row, area) => row.dataset.areas?.split("\t").includes(area));
  add("area_chair", (row, name) => `; ${row.dataset.areaChair}; `.includes(`; ${name}; `));
  signalControls.forEach((control, place) => {
    add(control.name, (row, wanted) => hasSignal(row, control, place, wanted));
  });
  if (view.get("q")) tests.push(searchFor(view.get("q")));
  return tests;
}

function withReasons(rows, view) {
  const wanted = view.getAll("reason").filter(Boolean);
  const match = view.get("match") === "any" ? "some" : "every";
  if (!wanted.length) return rows;
  return rows.filter((row) => wanted[match]((reason) => reasonsOf(row).includes(reason)));
}

// The heading of the column that `sort` names. The first column is the priority.
function headerFor(sort) {
  const headers = [...document.querySelectorAll("[data-sort]")];
  return headers.find((header) => header.dataset.sort === sort.replace(/^-/, "")) ?? headers[0];
}

function sortKey(cell, isNumeric) {
  if (!isNumeric) return folded((cell.querySelector("a") ?? cell).textContent) || null;
  return cell.dataset.value === undefined ? null : Number(cell.dataset.value);
}

function sorted(rows, header, sign) {
  const [column, isNumeric] = [header.cellIndex, "numeric" in header.dataset];
  const keyed = rows.map((row) => [sortKey(row.cells[column], isNumeric), row]);
  // Unknown values go last in both directions.
  keyed.sort(([a], [b]) => (a === null) - (b === null) || sign * ((a > b) - (a < b)));
  return keyed.map(([, row]) => row);
}
