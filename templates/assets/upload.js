// Shows a progress bar while files are being sent, and lets a file be dropped anywhere on the page.
"use strict";
(() => {
  const box = document.getElementById("files");
  box.form.addEventListener("submit", () => {
    if (box.form.querySelector("progress")) return;
    box.form.appendChild(document.createElement("progress")).ariaLabel = "Sending the files";
  });
  // The browser would otherwise leave the page, and open the file.
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (event.target.type === "file" || !event.dataTransfer.files.length) return;
    event.preventDefault();
    box.files = event.dataTransfer.files;
  });
})();
