// Finds a page of the queue in a report's folder, where every row is in the file.
// filters.py does the same in the service.
"use strict";

const source = (() => {
  const table = document.getElementById("queue");
  const pageSize = Number(table.dataset.pageSize);
  const signalControls = [...document.querySelectorAll("#filters [data-signal]")];
  const furtherRows = document.getElementById("further-rows").content;
  const byPriority = [...table.tBodies[0].rows, ...furtherRows.querySelectorAll("tr")];
  // One search for all the links. A search within each row takes seconds for 20,000 rows.
  const titles = [table, furtherRows].flatMap((part) => [...part.querySelectorAll(".paper > a:first-child")]);
  const links = new Map(byPriority.map((row, n) => [row, [row.dataset.id, titles[n].getAttribute("href")]]));
  const orders = new Map([["", byPriority]]);
  let matching = byPriority;

  function inOrder(sort) {
    if (!orders.has(sort)) orders.set(sort, sorted(byPriority, headerFor(sort), sort.startsWith("-") ? -1 : 1));
    return orders.get(sort);
  }

  function pageOf(view, page) {
    const tests = testsOf(view, signalControls);
    const passing = inOrder(view.get("sort") ?? "").filter((row) => tests.every((test) => test(row)));
    matching = withReasons(passing, view);
    const size = page === "all" ? Math.max(matching.length, 1) : pageSize;
    const start = size * Math.max(Math.min(Math.trunc(page) || 1, Math.ceil(matching.length / size)) - 1, 0);
    const counts = new Map();
    const reasons = (view.get("match") === "any" ? passing : matching).flatMap(reasonsOf);
    for (const value of [...reasons, ...matching.flatMap((row) => [row.dataset.tier, ...kindsOf(row)])]) {
      counts.set(value, (counts.get(value) ?? 0) + 1);
    }
    const order = matching.map((row) => links.get(row));
    return { order, start, rows: matching.slice(start, start + size), counts, canShowAll: true };
  }

  return { firstPage: pageOf, load: async (view, page) => pageOf(view, page), rowsToPrint: () => matching };
})();
