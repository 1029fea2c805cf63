// Narrows the table of area chairs to the rows that hold what is typed.
"use strict";
document.getElementById("find")?.addEventListener("input", ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  for (const row of document.querySelectorAll("#area-chairs tbody tr")) {
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
  }
});
