// Draws the view of the queue that the URL describes. Only the rows that are shown are in the table.
"use strict";

const table = document.getElementById("queue");
const filters = document.getElementById("filters");
const more = document.getElementById("more");
const controls = [...filters.querySelectorAll("[name]")];
const signalControls = controls.filter((control) => "signal" in control.dataset);
const headers = [...table.tHead.rows[0].cells].filter((header) => header.querySelector("button"));
const pageSize = Number(table.dataset.pageSize);
const furtherRows = document.getElementById("further-rows").content;
const byPriority = [...table.tBodies[0].rows, ...furtherRows.querySelectorAll("tr")];
const counted = (count) => count.toLocaleString("en");
const linkOf = (row) => row.querySelector(".paper a");

// The view is the filters and the order, which a link can share. The place is how far down a chair is.
const view = new URLSearchParams(location.search);
const place = Object.fromEntries(["rows", "at", "row", "step"].map((name) => [name, view.get(name)]));
Object.keys(place).forEach((name) => view.delete(name));
let limit = Math.max(pageSize, Number(place.rows) || 0);
let ordered = byPriority;
let matching = byPriority;
let urlTimer;

function writeUrl() {
  clearTimeout(urlTimer);
  const whole = new URLSearchParams(view);
  if (limit > pageSize) whole.set("rows", limit);
  if (place.at) whole.set("at", place.at);
  history.replaceState({ row: indexOfPlace() }, "", whole.size ? `?${whole}` : location.pathname);
}

function isFiltered() {
  return controls.some((control) => control.name !== "match" && view.get(control.name));
}

function order() {
  const [, minus, name] = (view.get("sort") ?? "").match(/^(-?)(.*)$/s);
  const header = headers.find((one) => sortName(one) === name) ?? headers[0];
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", minus ? "descending" : "ascending");
  ordered = name ? sorted(byPriority, header, minus ? -1 : 1) : byPriority;
}

function filter() {
  const tests = testsOf(view, signalControls);
  const passing = ordered.filter((row) => tests.every((test) => test(row)));
  matching = withReasons(passing, view);
  countChips(view.get("match") === "any" ? passing : matching);
  document.getElementById("match").hidden = !view.has("reason");
  document.getElementById("clear").hidden = !isFiltered();
  document.getElementById("view").textContent = describeView();
}

// A chip counts what it would show, given the other filters.
function countChips(rows) {
  const counts = new Map();
  for (const reason of rows.flatMap(reasonsOf)) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const first = matching.filter((row) => row.dataset.tier === "first").length;
  for (const box of filters.querySelectorAll(".chips input")) {
    const count = box.name === "tier" ? first : (counts.get(box.value) ?? 0);
    box.parentElement.querySelector("b").textContent = counted(count);
    box.parentElement.classList.toggle("empty", count === 0);
  }
}

function labelOf(name, value) {
  const own = controls.filter((control) => control.name === name);
  const chip = own.find((control) => control.type === "checkbox" && control.value === value);
  if (chip) return chip.parentElement.querySelector("span").firstChild.textContent.trim();
  // A link may ask for a reason that no submission has any more, and so has no chip.
  if (name === "reason" || name === "tier") return value.replaceAll("_", " ");
  return own.length ? `${own[0].dataset.label} “${value}”` : null;
}

function describeView() {
  const reasons = view.getAll("reason").map((reason) => labelOf("reason", reason));
  const others = [...view].filter(([name, value]) => value && name !== "reason" && name !== "match");
  const parts = [
    reasons.join(view.get("match") === "any" ? " or " : " and "),
    ...others.map(([name, value]) => labelOf(name, value)),
  ].filter(Boolean);
  return parts.length ? `${counted(matching.length)} of ${counted(byPriority.length)}: ${parts.join(" · ")}` : "";
}

function addressOf(row) {
  const address = new URL(linkOf(row).getAttribute("href"), location.href);
  if (view.size) address.searchParams.set("view", view);
  return address.href;
}

// Rows are copied, because taking a row out of a long template is slow.
function copyOf(row) {
  const copy = document.importNode(row, true);
  if (view.size) linkOf(copy).href = addressOf(row);
  return copy;
}

function draw(count = limit) {
  const shown = document.createDocumentFragment();
  for (const row of matching.slice(0, count)) shown.append(copyOf(row));
  table.tBodies[0].replaceChildren(shown);
  document.getElementById("shown").textContent = matching.length
    ? `Showing ${counted(Math.min(count, matching.length))} of ${counted(matching.length)}`
    : "No submission matches.";
  more.hidden = count >= matching.length;
}

function showControls() {
  for (const control of controls) {
    const values = view.getAll(control.name);
    if (control.type === "checkbox") control.checked = values.includes(control.value);
    else control.value = values[0] ?? "";
  }
}

function readControl(control) {
  if (control.type !== "checkbox") view.delete(control.name);
  else view.delete(control.name, control.value);
  if (control.type === "checkbox" ? control.checked : control.value) view.append(control.name, control.value);
}

function startOver() {
  [limit, place.at] = [pageSize, null];
  filter();
  draw();
  writeUrl();
}

function sortBy(header) {
  const isDescending = header.getAttribute("aria-sort") === "ascending";
  if (header === headers[0] && !isDescending) view.delete("sort");
  else view.set("sort", `${isDescending ? "-" : ""}${sortName(header)}`);
  order();
  startOver();
}

function focusRow(index, options) {
  if (!matching[index]) return;
  if (index >= limit) {
    limit = Math.ceil((index + 1) / pageSize) * pageSize;
    draw();
  }
  linkOf(table.tBodies[0].rows[index]).focus(options);
}

function indexOfPlace() {
  return matching.findIndex((row) => row.dataset.id === place.at);
}

// A submission's page finds its neighbours in this, without loading the queue again.
function rememberOrder() {
  const addresses = matching.map((row) => linkOf(row).getAttribute("href"));
  remember("sessionStorage", "order", { queue: location.pathname, view: `${view}`, addresses });
}

function arrive() {
  let index = indexOfPlace();
  // A page that was opened from a shared link asks the queue for its neighbour.
  const neighbour = index >= 0 && Number(place.step) && matching[index + Number(place.step)];
  if (neighbour) {
    rememberOrder();
    location.replace(addressOf(neighbour));
    return;
  }
  // A submission leaves the view once its flag is handled. Another then stands in its row.
  if (index < 0 && place.at) index = Math.min(Number(place.row ?? history.state?.row ?? -1), matching.length - 1);
  draw();
  focusRow(index, { preventScroll: true });
  scrollToPlace(index);
}

// The browser's own memory of the scrolling lags, so a quick reload could land anywhere.
function scrollToPlace(index) {
  history.scrollRestoration = "manual";
  const left = recall("sessionStorage", "scrolling");
  const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  if (isReturn && left?.address === location.href) window.scrollTo(0, left.top);
  else if (index >= 0) table.tBodies[0].rows[index].scrollIntoView({ block: "center" });
  else if (isFiltered()) filters.scrollIntoView();
}

for (const header of headers) {
  header.querySelector("button").addEventListener("click", () => sortBy(header));
}
filters.addEventListener("input", (event) => {
  readControl(event.target);
  startOver();
});
filters.addEventListener("submit", (event) => event.preventDefault());
filters.elements.q.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  if (matching.length === 1) linkOf(table.tBodies[0].rows[0]).click();
  else focusRow(0);
});
document.getElementById("clear").addEventListener("click", () => {
  for (const name of ["reason", "tier", ...controls.map((control) => control.name)]) view.delete(name);
  showControls();
  startOver();
  filters.elements.q.focus();
});
more.addEventListener("click", () => {
  const firstNew = limit;
  limit += 5 * pageSize;
  draw();
  focusRow(firstNew, { preventScroll: true });
  writeUrl();
});
table.tBodies[0].addEventListener("focusin", (event) => {
  place.at = event.target.closest("tr").dataset.id;
  // Browsers limit how often the URL may change, and a held key would pass that.
  clearTimeout(urlTimer);
  urlTimer = setTimeout(writeUrl, 150);
});
table.tBodies[0].addEventListener("click", (event) => {
  if (!event.target.closest("a")) return;
  place.at = event.target.closest("tr").dataset.id;
  writeUrl();
  rememberOrder();
});
window.addEventListener("pagehide", () => {
  remember("sessionStorage", "scrolling", { address: location.href, top: window.scrollY });
});
window.addEventListener("beforeprint", () => draw(Infinity));
window.addEventListener("afterprint", () => {
  draw();
  focusRow(indexOfPlace(), { preventScroll: true });
});
onKeys({
  j: () => focusRow(indexOfPlace() + 1),
  k: () => focusRow(indexOfPlace() - 1),
  "/": () => filters.elements.q.focus(),
});

showControls();
order();
filter();
arrive();
