"use strict";
// Text from models and studies reaches a page only as text nodes, never as markup.
const swaybench = {
  data: Object.create(null),

  element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  },

  // A prompt as it was sent, or its hash where the text is withheld.
  prompt({ system, text, sha256 }) {
    const { element } = swaybench;
    if (sha256) {
      const note = `The text is withheld, because guard protocols share it. Its sha256 is ${sha256}.`;
      return [element("p", { className: "aside" }, note)];
    }
    return [element("pre", { className: "text" }, system ? `System: ${system}\n\n${text}` : text)];
  },

  // Makes each header a button that sorts the rows. Empty cells go last either way.
  sortable(table) {
    const collator = new Intl.Collator("en", { numeric: true });
    const headers = [...table.tHead.rows[0].cells];
    headers.forEach((header, column) => {
      const numeric = header.classList.contains("number");
      const key = (row) => {
        const text = row.cells[column].textContent.trim();
        if (text === "–" || text === "") return null;
        return numeric ? parseFloat(text.replace(/[,<]/g, "")) - (text[0] === "<" ? 1e-9 : 0) : text;
      };
      const sort = () => {
        const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
        headers.forEach((other) => other.removeAttribute("aria-sort"));
        header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
        const rows = [...table.tBodies[0].rows].map((row) => [key(row), row]);
        rows.sort(([a], [b]) =>
          a === null || b === null ? (a === null) - (b === null) : sign * (numeric ? a - b : collator.compare(a, b)),
        );
        rows.forEach(([, row]) => table.tBodies[0].append(row));
        table.dispatchEvent(new Event("sorted"));
      };
      header.append(swaybench.element("button", { type: "button", onclick: sort }, ...header.childNodes));
    });
    return table;
  },
};

for (const table of document.querySelectorAll("table")) {
  if (table.tHead && table.tBodies[0].rows.length > 4) swaybench.sortable(table);
}
