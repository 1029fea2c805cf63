// Saves the draft of a meta-review as it is typed, and the marks on the table of concerns.
"use strict";
(() => {
  const PAUSE_MS = 700;
  const RETRY_MS = 10000;
  const form = document.querySelector("#draft form");
  const { text, seen } = form.elements;
  const status = document.getElementById("draft-status");
  const otherVersion = document.getElementById("other-version");
  let timer;
  let saving = Promise.resolve(); // Saves wait for each other, as each needs the last one's version.

  function say(message, hasFailed = false) {
    status.textContent = message;
    status.classList.toggle("failed", hasFailed);
  }

  // Resolves to the server's answer, which has an `error` unless it was saved.
  async function send(address, body) {
    try {
      const response = await fetch(address, { method: "POST", body, redirect: "manual" });
      if (response.headers.get("Content-Type") === "application/json") return await response.json();
      return { error: "Your session may have ended. Copy the draft, and sign in again." };
    } catch {
      return { error: "Chairside can't be reached. It will try again.", mayPass: true };
    }
  }

  async function saveDraft() {
    const sent = text.value;
    const answer = await send(form.action, new FormData(form));
    if (answer.error) {
      say(`Not saved. ${answer.error}`, true);
      if (answer.mayPass) saveIn(RETRY_MS);
      if (answer.seen) offerOtherVersion(answer);
      return;
    }
    seen.value = answer.seen;
    // unsaved.js warns before leaving a field whose text differs from this.
    text.defaultValue = sent;
    say(sent === text.value ? "Saved." : "Saving…");
  }

  function saveIn(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(() => (saving = saving.then(saveDraft)), milliseconds);
  }

  function offerOtherVersion(answer) {
    otherVersion.hidden = false;
    otherVersion.querySelector("button").onclick = () => {
      otherVersion.hidden = true;
      seen.value = answer.seen;
      text.value += `\n\n${answer.other_text}`;
      saveIn(0);
    };
  }

  async function mark(button) {
    const row = button.closest("tr");
    const wasPressed = button.getAttribute("aria-pressed") === "true";
    // A click on a mark whose point has changed confirms it for the new text.
    const changed = row.querySelector(".changed");
    const verdict = wasPressed && !changed ? "" : button.value;
    const body = new URLSearchParams({ csrf_token: form.elements.csrf_token.value, point: row.dataset.point, verdict });
    const { error } = await send(form.dataset.markUrl, body);
    if (error) return alert(`The mark was not saved. ${error}`);
    changed?.remove();
    for (const other of row.querySelectorAll(".verdict")) other.setAttribute("aria-pressed", other.value === verdict);
  }

  function quote(button) {
    document.getElementById("draft").open = true;
    const lines = `${button.value.trim()} (${button.dataset.by})`.replace(/^/gm, "> ");
    const at = text.dataset.wasFocused ? text.selectionEnd : text.value.length;
    const gap = /(^|\n\n)$/.test(text.value.slice(0, at)) ? "" : "\n\n";
    text.setRangeText(`${gap}${lines}\n\n`, at, at, "end");
    say("Saving…");
    saveIn(0);
  }

  form.addEventListener("input", () => {
    say("Saving…");
    saveIn(PAUSE_MS);
  });
  text.addEventListener("focus", () => (text.dataset.wasFocused = "yes"));
  text.addEventListener("change", () => saveIn(0));
  document.getElementById("copy-draft").addEventListener("click", () => {
    // Unlike the clipboard's own interface, this also works on a site without HTTPS.
    text.select();
    say(document.execCommand("copy") ? "Copied. Paste it into the platform." : "Press Ctrl+C to copy it.");
  });
  document.getElementById("concerns")?.addEventListener("click", ({ target }) => {
    if (target.matches(".verdict")) mark(target);
    if (target.matches(".quote")) quote(target);
  });
})();
