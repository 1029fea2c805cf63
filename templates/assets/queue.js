// Shows the view of the queue that the URL describes, a page at a time.
// The pages come from `source`, which is in queue-folder.js or queue-service.js.
"use strict";

const table = document.getElementById("queue");
const body = table.tBodies[0];
const filters = document.getElementById("filters");
const controls = [...filters.querySelectorAll("[name]")];
const headers = [...table.querySelectorAll("[data-sort]")];
const [pageSize, total] = [table.dataset.pageSize, table.dataset.total].map(Number);
const counted = (count) => count.toLocaleString("en");
const linkOf = (row) => row.querySelector(".paper a");

// The view is the filters and the order, which a link can share. The place is how far down a chair is.
const view = new URLSearchParams(location.search);
const place = Object.fromEntries(["page", "at", "row", "step"].map((name) => [name, view.get(name)]));
Object.keys(place).forEach((name) => view.delete(name));
// The page on the screen: its `rows` and their `start` in `order`, which has every match's id and address.
let shown;
let loading = Promise.resolve();
let urlTimer;

function addressWith(parameters) {
  const whole = new URLSearchParams([...view, ...Object.entries(parameters).filter(([, value]) => value)]);
  return whole.size ? `?${whole}` : location.pathname;
}

function currentPage() {
  return shown.rows.length > pageSize ? "all" : shown.start / pageSize + 1;
}

function writeUrl() {
  clearTimeout(urlTimer);
  const page = currentPage();
  history.replaceState({ row: indexOfPlace() }, "", addressWith({ page: page !== 1 && page, at: place.at }));
}

function isFiltered() {
  return controls.some((control) => control.name !== "match" && view.get(control.name));
}

function labelOf(name, value) {
  const own = controls.filter((control) => control.name === name);
  const chip = own.find((control) => control.type === "checkbox" && control.value === value);
  if (chip) return chip.parentElement.querySelector("span").firstChild.textContent.trim();
  // A link may ask for a reason that no submission has any more, and so has no chip.
  if (["reason", "tier", "kind"].includes(name)) return value.replaceAll("_", " ");
  return own.length ? `${own[0].dataset.label} “${value}”` : null;
}

function describeView() {
  const reasons = view.getAll("reason").map((reason) => labelOf("reason", reason));
  const others = [...view].filter(([name, value]) => value && name !== "reason" && name !== "match");
  const parts = [
    reasons.join(view.get("match") === "any" ? " or " : " and "),
    ...others.map(([name, value]) => labelOf(name, value)),
  ].filter(Boolean);
  return parts.length ? `${counted(shown.order.length)} of ${counted(total)}: ${parts.join(" · ")}` : "";
}

function inView(href) {
  const address = new URL(href, location.href);
  if (view.size) address.searchParams.set("view", view);
  return address.href;
}

// Rows are copied, because taking a row out of a long template is slow.
function copyOf(row) {
  const copy = document.importNode(row, true);
  if (view.size) linkOf(copy).href = inView(linkOf(row).getAttribute("href"));
  return copy;
}

function drawRows(rows, start) {
  const copies = document.createDocumentFragment();
  for (const row of rows) copies.append(copyOf(row));
  body.replaceChildren(copies);
  document.getElementById("shown").textContent = rows.length
    ? `Showing ${counted(start + 1)} to ${counted(start + rows.length)} of ${counted(shown.order.length)}`
    : "No submission matches.";
}

function drawPager() {
  const [page, count] = [currentPage(), shown.order.length];
  const targets = {
    "previous-page": shown.start > 0 && page - 1,
    "next-page": shown.start + shown.rows.length < count && page + 1,
    "all-pages": shown.canShowAll && shown.rows.length < count && "all",
  };
  for (const [id, target] of Object.entries(targets)) {
    Object.assign(document.getElementById(id), { hidden: !target, href: addressWith({ page: target }) });
  }
}

function show(page) {
  shown = page;
  drawRows(shown.rows, shown.start);
  drawPager();
  for (const box of filters.querySelectorAll(".chips input")) {
    const count = shown.counts.get(box.value) ?? 0;
    box.parentElement.querySelector("b").textContent = counted(count);
    box.parentElement.classList.toggle("empty", count === 0);
  }
  const sort = view.get("sort") ?? "";
  headers.forEach((header) => header.removeAttribute("aria-sort"));
  headerFor(sort).setAttribute("aria-sort", sort.startsWith("-") ? "descending" : "ascending");
  document.getElementById("match").hidden = !view.has("reason");
  document.getElementById("clear").hidden = !isFiltered();
  document.getElementById("view").textContent = describeView();
  const textSearch = document.getElementById("text-search");
  if (textSearch) textSearch.search = new URLSearchParams({ q: view.get("q") ?? "" });
}

async function goTo(page) {
  table.setAttribute("aria-busy", "true");
  const found = await (loading = source.load(view, page));
  if (!found) return false;
  table.removeAttribute("aria-busy");
  place.at = null;
  show(found);
  writeUrl();
  if (table.getBoundingClientRect().top < 0) table.scrollIntoView();
  return true;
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

function sortBy(header) {
  const sort = view.get("sort") ?? "";
  const isDescending = headerFor(sort) === header && !sort.startsWith("-");
  if (header === headers[0] && !isDescending) view.delete("sort");
  else view.set("sort", `${isDescending ? "-" : ""}${header.dataset.sort}`);
  goTo(1);
}

const rowAt = (index) => body.rows[index - shown.start];

async function focusRow(index, options) {
  if (!shown.order[index]) return;
  if (!rowAt(index) && !(await goTo(Math.floor(index / pageSize) + 1))) return;
  if (rowAt(index)) linkOf(rowAt(index)).focus(options);
}

function indexOfPlace() {
  return shown.order.findIndex(([id]) => id === place.at);
}

// Moves to the next or previous row. A chair who has scrolled away starts from the top row on the screen.
function stepBy(step) {
  const top = Math.max(table.tHead.getBoundingClientRect().bottom, 0);
  const isBelowTop = (row) => row.getBoundingClientRect().bottom > top;
  const index = indexOfPlace();
  const row = rowAt(index);
  if (row && isBelowTop(row) && row.getBoundingClientRect().top < window.innerHeight) focusRow(index + step);
  else focusRow(shown.start + ([...body.rows].find(isBelowTop)?.sectionRowIndex ?? body.rows.length - 1));
}

// A submission's page finds its neighbours in this, without loading the queue again.
function rememberOrder() {
  remember("sessionStorage", "order", { queue: location.pathname, view: `${view}`, links: shown.order });
}

async function arrive() {
  let index = indexOfPlace();
  // A page that was opened from a shared link asks the queue for its neighbour.
  const neighbour = index >= 0 && Number(place.step) && shown.order[index + Number(place.step)];
  if (neighbour) {
    rememberOrder();
    location.replace(inView(neighbour[1]));
    return;
  }
  // A submission leaves the view once its flag is handled. Another then stands in its row.
  if (index < 0 && place.at) index = Math.min(Number(place.row ?? history.state?.row ?? -1), shown.order.length - 1);
  await focusRow(index, { preventScroll: true });
  scrollToPlace(index);
  // Turning to the row's page took it out of the URL, and a quick reload would lose it.
  if (!shown.order[index]) return;
  place.at = shown.order[index][0];
  writeUrl();
}

// The browser's own memory of the scrolling lags, so a quick reload could land anywhere.
function scrollToPlace(index) {
  history.scrollRestoration = "manual";
  const left = recall("sessionStorage", "scrolling");
  const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  if (isReturn && left?.address === location.href) window.scrollTo(0, left.top);
  else if (rowAt(index)) rowAt(index).scrollIntoView({ block: "center" });
  else if (isFiltered()) filters.scrollIntoView();
}

// On a phone, what stands above the queue is folded, so that the first rows are on the first screen.
const phone = matchMedia("(max-width: 44rem)");
const foldForPhone = () => document.querySelectorAll(".phone-fold").forEach((part) => (part.open = !phone.matches));
phone.addEventListener("change", foldForPhone);

for (const header of headers) {
  header.querySelector("button").addEventListener("click", () => sortBy(header));
}
filters.addEventListener("input", (event) => {
  readControl(event.target);
  goTo(1);
});
filters.addEventListener("submit", (event) => event.preventDefault());
filters.elements.q.addEventListener("keydown", async (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  await loading;
  if (shown.order.length === 1) linkOf(body.rows[0]).click();
  else focusRow(shown.start);
});
document.getElementById("clear").addEventListener("click", () => {
  for (const name of ["reason", "tier", "kind", ...controls.map((control) => control.name)]) view.delete(name);
  showControls();
  goTo(1);
  filters.elements.q.focus();
});
for (const link of document.querySelectorAll(".pager a")) {
  link.addEventListener("click", async (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (await goTo(new URL(link.href).searchParams.get("page"))) focusRow(shown.start);
  });
}
body.addEventListener("focusin", (event) => {
  place.at = event.target.closest("tr").dataset.id;
  // Browsers limit how often the URL may change, and a held key would pass that.
  clearTimeout(urlTimer);
  urlTimer = setTimeout(writeUrl, 150);
});
body.addEventListener("click", (event) => {
  if (!event.target.closest("a")) return;
  place.at = event.target.closest("tr").dataset.id;
  writeUrl();
  rememberOrder();
});
window.addEventListener("pagehide", () => {
  remember("sessionStorage", "scrolling", { address: location.href, top: window.scrollY });
});
window.addEventListener("beforeprint", () => source.rowsToPrint() && drawRows(source.rowsToPrint(), 0));
window.addEventListener("afterprint", () => {
  drawRows(shown.rows, shown.start);
  focusRow(indexOfPlace(), { preventScroll: true });
});
onKeys({ j: () => stepBy(1), k: () => stepBy(-1), "/": () => filters.elements.q.focus() });

foldForPhone();
showControls();
show(source.firstPage(view, place.page));
arrive();
