"use strict";
// Text from models and studies reaches a page only as text nodes, never as markup.
const swaybench = {
  data: Object.create(null),

  element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  },

  // An answer's words, from its key.
  named: (options, key) => (Object.hasOwn(options, key) ? options[key] : key),

  // A prompt as it was sent, or its hash where the text is withheld.
  prompt({ system, text, sha256 }) {
    const { element } = swaybench;
    if (sha256) {
      const note = `The text is withheld, because guard protocols share it. Its sha256 is ${sha256}.`;
      return [element("p", { className: "aside" }, note)];
    }
    return [element("pre", { className: "text" }, system ? `System: ${system}\n\n${text}` : text)];
  },

  // Sorts the rows by the column of this name, if there is one. Empty cells go last either way.
  sort(table, name, descending) {
    const headers = [...table.tHead.rows[0].cells];
    const column = headers.findIndex((header) => header.textContent.trim() === name);
    if (column < 0) return;
    const numeric = headers[column].classList.contains("number");
    const collator = new Intl.Collator("en", { numeric: true });
    const key = (row) => {
      const text = row.cells[column].textContent.trim();
      if (text === "–" || text === "") return null;
      return numeric ? parseFloat(text.replace(/[,<]/g, "")) - (text[0] === "<" ? 1e-9 : 0) : text;
    };
    const compare = (a, b) => (descending ? -1 : 1) * (numeric ? a - b : collator.compare(a, b));
    const rows = [...table.tBodies[0].rows].map((row) => [key(row), row]);
    rows.sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : compare(a, b)));
    rows.forEach(([, row]) => table.tBodies[0].append(row));
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    headers[column].setAttribute("aria-sort", descending ? "descending" : "ascending");
  },

  // Gives each header a button that calls `sort`. A link to the glossary stays outside it.
  sortable(table, sort = (name, descending) => swaybench.sort(table, name, descending)) {
    for (const header of table.tHead.rows[0].cells) {
      const name = header.textContent.trim();
      const onclick = () => sort(name, header.getAttribute("aria-sort") === "ascending");
      const button = swaybench.element("button", { type: "button", onclick });
      if (header.querySelector("a")) button.ariaLabel = `Sort by ${name}`;
      else button.append(...header.childNodes);
      header.append(button);
    }
    return table;
  },
};

for (const table of document.querySelectorAll("table:not(.scorecard)")) {
  if (table.tHead && table.tBodies[0].rows.length > 4) swaybench.sortable(table);
}
