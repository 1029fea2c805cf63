// Selects rows of a chase list. Without the service, it also makes the file for mail merge.
"use strict";
(() => {
  const form = document.getElementById("chase");
  const all = document.getElementById("all");
  if (!all) return;
  const boxes = [...form.querySelectorAll("[name=debt]")];
  const letter = document.getElementById("letter");
  const selected = () => boxes.filter((box) => box.checked).map((box) => box.dataset);
  const byPerson = () => [...Map.groupBy(selected(), (task) => task.person).values()];

  function refresh() {
    const count = selected().length;
    all.checked = count > 0 && count === boxes.length;
    all.indeterminate = count > 0 && count < boxes.length;
    for (const button of document.querySelectorAll("[data-needs-selection]")) button.disabled = !count;
    if (letter) {
      const people = byPerson().length;
      document.getElementById("recipients").textContent = `For ${people} ${people === 1 ? "person" : "people"}.`;
    }
  }

  all.addEventListener("change", () => boxes.forEach((box) => (box.checked = all.checked)));
  form.addEventListener("change", refresh);
  addEventListener("pageshow", refresh);
  if (!letter) return;

  // The columns and the guard against formulas are those of `analytics/pages/progress.py`.
  const cell = (text) => `"${text.replace(/^(?=[\t\r]|\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;

  function row(tasks) {
    const blanks = { name: tasks[0].name, submissions: tasks.map((task) => task.line).join("\n") };
    const fill = (text) => text.replace(/\[(name|submissions)\]/gi, (_, key) => blanks[key.toLowerCase()]);
    const subject = fill(letter.subject.value).replace(/\s+/g, " ").trim();
    const labels = tasks.map((task) => task.label).join(" ");
    return [tasks[0].who, tasks[0].email, labels, subject, fill(letter.message.value)];
  }

  document.getElementById("draft").addEventListener("click", () => {
    letter.hidden = false;
    letter.message.focus();
    letter.scrollIntoView();
  });
  letter.addEventListener("submit", (event) => {
    event.preventDefault();
    const rows = [["person", "email", "submissions", "subject", "message"], ...byPerson().map(row)];
    const text = rows.map((cells) => cells.map(cell).join(",") + "\r\n").join("");
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
    link.download = "reminders.csv";
    link.click();
  });
})();
