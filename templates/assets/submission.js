// Leads from a submission to its neighbours in the queue, and to the parts of its own page.
"use strict";

const steps = document.getElementById("steps");
const [back, previous, next] = ["back", "previous", "next"].map((id) => document.getElementById(id));
const queue = new URL(back.href);

function inView(address, view) {
  const url = new URL(address, queue);
  if (view) url.searchParams.set("view", view);
  else url.searchParams.delete("view");
  return url.href;
}

function currentView() {
  const view = new URLSearchParams(location.search).get("view");
  // A form on this page returns here without the queue's filters in the URL.
  const before = new URL(document.referrer || queue);
  if (view !== null || before.searchParams.get("id") !== steps.dataset.id) return view ?? "";
  const kept = before.searchParams.get("view") ?? "";
  history.replaceState(null, "", inView(location.href, kept));
  return kept;
}

function viaQueue(view, hints) {
  const parameters = new URLSearchParams(view);
  parameters.set("at", steps.dataset.id);
  for (const [name, value] of Object.entries(hints)) parameters.set(name, value);
  return new URL(`?${parameters}`, queue).href;
}

function linkNeighbours() {
  const view = currentView();
  const order = recall("sessionStorage", "order");
  const isKnown = order?.links && order.queue === queue.pathname && order.view === view;
  const index = isKnown ? order.links.findIndex(([id]) => id === steps.dataset.id) : -1;
  back.href = viaQueue(view, index < 0 ? {} : { row: index });
  for (const [link, step] of [[previous, -1], [next, 1]]) {
    if (index < 0) link.href = viaQueue(view, { step });
    else if (order.links[index + step]) link.href = inView(order.links[index + step][1], view);
    else link.removeAttribute("href");
  }
  if (index < 0) return;
  const [position, count] = [index + 1, order.links.length].map((n) => n.toLocaleString("en"));
  document.getElementById("position").textContent = `${position} of ${count}`;
}

// A quotation that crosses paragraphs is several elements, and a comment may be folded away.
function revealTarget() {
  document.querySelectorAll(".found").forEach((piece) => piece.classList.remove("found"));
  const target = document.getElementById(location.hash.slice(1));
  const fold = target?.closest("details:not([open])");
  if (fold) {
    fold.open = true;
    target.scrollIntoView();
  }
  const pieces = [...document.querySelectorAll(".place")];
  for (let at = pieces.indexOf(target) + 1; at && pieces[at]?.matches(".resumed"); at++) {
    pieces[at].classList.add("found");
  }
}

// A table or formula that is too wide can be scrolled by keyboard too.
const widths = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    if (target.scrollWidth > target.clientWidth) target.setAttribute("tabindex", 0);
    else target.removeAttribute("tabindex");
  }
});
const scrolling = ".prose, .wide, math[display=block], :is(h1, blockquote, dd, td, .opening):has(math)";
document.querySelectorAll(scrolling).forEach((part) => widths.observe(part));

// The screen's pixels that fit across an indented part of an A4 sheet, whose type is smaller.
const PRINTED_WIDTH = 700;

function fitToSheet(parts) {
  parts.forEach((part) => (part.style.width = "min-content"));
  const needed = parts.map((part) => part.getBoundingClientRect().width);
  parts.forEach((part, index) => {
    part.style.width = "";
    part.style.setProperty("--fit", Math.min(1, PRINTED_WIDTH / needed[index]));
  });
}

// Folded parts are opened for printing.
window.addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((part) => (part.open = true));
  fitToSheet([...document.querySelectorAll(".prose table, math:not(.prose table *)")]);
  const refold = () => folded.forEach((part) => (part.open = false));
  window.addEventListener("afterprint", refold, { once: true });
});
// A form under a flag loads the page again. The flag then returns to its height on the screen.
const flagsOnPage = () => [...document.querySelectorAll(".flags li")];
document.addEventListener("submit", ({ target }) => {
  const flag = target.closest(".flags li");
  if (!flag) return;
  const top = flag.getBoundingClientRect().top;
  remember("sessionStorage", "flag", { id: steps.dataset.id, index: flagsOnPage().indexOf(flag), top });
});

function returnToFlag() {
  const left = recall("sessionStorage", "flag");
  remember("sessionStorage", "flag", null);
  const flag = left?.id === steps.dataset.id && flagsOnPage()[left.index];
  if (flag) window.scrollBy(0, flag.getBoundingClientRect().top - left.top);
}

window.addEventListener("hashchange", revealTarget);
onKeys({
  j: () => next.click(),
  k: () => previous.click(),
  u: () => back.click(),
  m: () => document.getElementById("show-estimates")?.click(),
});

linkNeighbours();
revealTarget();
returnToFlag();
