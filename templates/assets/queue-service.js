// Asks the service for a page of the queue, which it filters and sorts.
"use strict";

const source = (() => {
  const PAUSE_IN_TYPING = 200;
  let [request, words] = [null, new URLSearchParams(location.search).get("q")];

  function pageIn(html) {
    const table = html.getElementById("queue");
    const { ids, start, address } = table.dataset;
    const chips = [...html.querySelectorAll(".chips input")];
    return {
      order: JSON.parse(ids).map((id) => [id, `${address}?id=${encodeURIComponent(id)}`]),
      start: Number(start),
      rows: [...table.tBodies[0].rows],
      counts: new Map(chips.map((chip) => [chip.value, Number(chip.dataset.count)])),
      canShowAll: "canShowAll" in table.dataset,
    };
  }

  // Gives null if a later request has taken this one's place.
  async function load(view, page) {
    request?.abort();
    const { signal } = (request = new AbortController());
    const address = `?${new URLSearchParams([...view, ["page", page]])}`;
    const isTyping = words !== view.get("q");
    words = view.get("q");
    if (isTyping) await new Promise((resume) => setTimeout(resume, PAUSE_IN_TYPING));
    try {
      const response = await fetch(address, { signal });
      return pageIn(new DOMParser().parseFromString(await response.text(), "text/html"));
    } catch {
      // The session has ended or the service is away. Going there shows the chair which it is.
      if (!signal.aborted) location.assign(address);
      return null;
    }
  }

  // Leaving the page cuts a request off, which must not count as a failure.
  window.addEventListener("beforeunload", () => request?.abort());
  return { firstPage: () => pageIn(document), load, rowsToPrint: () => null };
})();
