// What the queue and the submission page share: one-letter keys, and what the browser remembers.
"use strict";

// A browser may refuse storage. The pages work without it.
function recall(storage, name) {
  try {
    return JSON.parse(window[storage].getItem(`chairside ${name}`));
  } catch {
    return null;
  }
}

function remember(storage, name, value) {
  try {
    window[storage].setItem(`chairside ${name}`, JSON.stringify(value));
  } catch {}
}

function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!document.getElementById("use-keys").checked || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

for (const box of document.querySelectorAll("[data-remembered]")) {
  const restore = () => (box.checked = recall("localStorage", box.id) ?? box.defaultChecked);
  restore();
  window.addEventListener("pageshow", restore);
  box.addEventListener("change", () => remember("localStorage", box.id, box.checked));
}
