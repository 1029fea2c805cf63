// Keeps typed text that isn't saved yet when a form is sent, and warns before it is left behind.
//
// The text is confidential, so it is in the browser's storage only between two pages: it is written
// as a form is sent, and the next page removes it. Each draft is { key, label, name, text, seen,
// isSent }, where isSent tells that it was in the form that was sent.
"use strict";
(() => {
  const STORAGE_KEY = "chairside unsaved text";
  const TYPED = "form[method=post] :is(textarea, input:not([type]), input[type=number])";
  // The server hands a refused form back on a page of its own.
  const refused = document.getElementById("refused");
  const fields = refused ? [] : [...document.querySelectorAll(TYPED)];
  let chair = document.currentScript.dataset.chair;
  let unplaced = []; // The drafts that have no field on this page.
  let leavingWith = null;

  function keyOf(field) {
    const target = new URL(field.form.getAttribute("action") ?? "", location.href);
    return [target.pathname, target.searchParams.get("id"), field.id || field.name].join(" ");
  }

  function draftOf(field, sentForm) {
    const heading = field.closest("article")?.querySelector("h3") ?? field.labels[0]?.firstChild;
    return {
      key: keyOf(field),
      label: heading?.textContent.trim() ?? "",
      name: field.name,
      text: field.value,
      seen: field.form.elements.seen?.value,
      isSent: field.form === sentForm,
    };
  }

  function drafts(sentForm) {
    const edited = fields.filter((field) => field.value !== field.defaultValue);
    return [...unplaced, ...edited.map((field) => draftOf(field, sentForm))];
  }

  // A browser may refuse storage. The text of the form that was sent still comes back.
  function takeStored() {
    try {
      const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
      sessionStorage.removeItem(STORAGE_KEY);
      return stored;
    } catch {
      return null;
    }
  }

  function putBack(field, draft) {
    if (field.defaultValue === draft.text) return;
    field.value = draft.text;
    // With the old version, saving it can't silently overwrite what a colleague has saved since.
    if (draft.seen) field.form.elements.seen.value = draft.seen;
    field.closest("details")?.setAttribute("open", "");
    field.after(element("small", "Not saved yet", "unsaved"));
  }

  function element(tag, text, className = "") {
    return Object.assign(document.createElement(tag), { textContent: text, className });
  }

  function show(shown) {
    if (!shown.length) return;
    const card = element("section", "", "card also-typed");
    card.append(element("h2", "You had also typed this, and it is not saved"));
    for (const { label, text } of shown) card.append(element("p", label, "fine"), element("p", text, "typed"));
    if (refused) {
      card.append(element("p", "It will be back in its place when you return to the page.", "fine"));
      document.querySelector("main").append(card);
      return;
    }
    card.appendChild(element("button", "Discard it")).addEventListener("click", () => {
      unplaced = [];
      card.remove();
    });
    document.querySelector("main").prepend(card);
  }

  function restore() {
    const stored = takeStored();
    if (refused && !chair) chair = stored?.chair;
    if (!stored || stored.chair !== chair) return;
    // The server answers a form that it has saved with a redirect.
    const wasSaved = performance.getEntriesByType("navigation")[0].redirectCount > 0;
    for (const draft of stored.drafts.filter((one) => !(one.isSent && wasSaved))) {
      const field = fields.find((one) => keyOf(one) === draft.key);
      if (field) putBack(field, draft);
      else if (draft.text) unplaced.push({ ...draft, isSent: draft.isSent && Boolean(refused) });
    }
    show(unplaced.filter((draft) => !draft.isSent));
  }

  // The chair may go on typing in the form that was handed back.
  refused?.addEventListener("input", ({ target }) => {
    const alike = unplaced.filter((draft) => draft.isSent && draft.name === target.name);
    if (alike.length === 1) alike[0].text = target.value;
  });

  document.addEventListener("submit", ({ target: form, submitter }) => {
    if (form.matches(".account") || form.getAttribute("method") !== "post") return;
    if (submitter?.hasAttribute("data-downloads")) {
      // The page stays, and the server has the text.
      for (const field of fields) if (field.form === form) field.defaultValue = field.value;
      return;
    }
    leavingWith = drafts(form);
    if (leavingWith.some((draft) => !draft.isSent)) {
      form.append(Object.assign(element("input", ""), { type: "hidden", name: "has_other_text", value: "yes" }));
    }
  });

  for (const link of document.querySelectorAll("[data-keeps]")) {
    link.addEventListener("click", () => {
      const kept = unplaced.filter((draft) => link.dataset.keeps === "all" || !draft.isSent);
      leavingWith = kept.map((draft) => ({ ...draft, isSent: false }));
    });
  }

  document.addEventListener("input", () => (leavingWith = null));
  addEventListener("beforeunload", (event) => {
    if (!leavingWith && drafts().length) event.preventDefault();
  });
  addEventListener("pagehide", () => {
    if (leavingWith?.length) sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ chair, drafts: leavingWith }));
    leavingWith = null;
  });
  // A page that the browser has kept in memory still has its text.
  addEventListener("pageshow", (event) => event.persisted && takeStored());
  // Otherwise the browser's history keeps the text, and Back shows it to whoever signs in next.
  for (const field of document.querySelectorAll(TYPED)) field.autocomplete = "off";
  restore();
})();
