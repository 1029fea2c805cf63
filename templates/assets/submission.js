// Paper can't be clicked, so folded parts open for printing.
"use strict";

window.addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((part) => (part.open = true));
  const refold = () => folded.forEach((part) => (part.open = false));
  window.addEventListener("afterprint", refold, { once: true });
});
