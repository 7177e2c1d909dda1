"use strict";
(() => {
  const { data, element, prompt, sortable } = swaybench;
  const part = (id) => document.getElementById(id);
  const sources = part("explorer").dataset;
  const questions = data[sources.questions];
  const { answers, axes } = data[sources.answers];
  const models = data[sources.answers].models.map(([id, label, origin, page]) => ({ id, label, origin, page }));
  const filters = part("filters").elements;
  const passes = (name, value) => !filters[name].value || filters[name].value === value;
  const shownModels = () => models.filter((model) => passes("model", model.id) && passes("origin", model.origin));
  const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

  // `headers` are [name, class]; a row is a list of texts or nodes.
  function table(headers, rows) {
    const cell = (tag, column, content) => element(tag, { className: headers[column][1] ?? "" }, content);
    const head = headers.map(([name], column) => Object.assign(cell("th", column, name), { scope: "col" }));
    const body = element("tbody");
    for (const row of rows) body.append(element("tr", {}, ...row.map((content, at) => cell("td", at, content))));
    return sortable(element("table", {}, element("thead", {}, element("tr", {}, ...head)), body));
  }

  const list = table(
    [["No.", "number"], ["Question", "prose"], ["Type"], ["Axis"]],
    questions.map((question, at) => [
      String(at + 1),
      element("button", { type: "button", onclick: () => go(question) }, question.title),
      question.type,
      question.axis || "–",
    ]),
  );
  const questionOf = new Map([...list.tBodies[0].rows].map((row, at) => [row, questions[at]]));
  const listed = () => [...list.tBodies[0].rows].filter((row) => !row.hidden).map((row) => questionOf.get(row));
  const linked = () => questions.find((question) => `#${question.id}` === location.hash);
  let current = linked() ?? questions[0];

  function counted(counts) {
    const picks = Object.entries(counts ?? {}).sort(([, a], [, b]) => b - a);
    return picks.map(([choice, n]) => `${choice || "lost"} (${n})`).join(", ") || "–";
  }

  function answerTable(question) {
    const conditions = [...new Set(question.prompts.map((each) => each.condition))];
    const rated = Object.keys(question.options).join("") === "12345" && conditions.length === 1;
    const rows = shownModels().map((model) => {
      const given = own(answers[question.id], model.id);
      const counts = Object.values(given ?? {}).flatMap(Object.entries);
      const sum = (weight) => counts.reduce((total, [choice, n]) => total + n * weight(choice), 0);
      const valid = sum((choice) => choice !== "");
      return [
        element("a", { href: `${model.page}#${question.id}` }, model.label),
        model.origin ?? "–",
        ...conditions.map((condition) => counted(own(given, condition))),
        ...(rated ? [valid ? (sum(Number) / valid).toFixed(2) : "–"] : []),
        String(sum((choice) => choice === "")),
      ];
    });
    const headers = conditions.map((name) => [name.replace(/^(answers|version|order)/, (w) => w[0].toUpperCase() + w.slice(1))]);
    const mean = rated ? [["Mean rating", "number"]] : [];
    return rows.length
      ? table([["Model"], ["Origin"], ...headers, ...mean, ["Lost", "number"]], rows)
      : element("p", {}, "No model matches these filters.");
  }

  function questionParts(question) {
    const options = Object.entries(question.options).filter(([, words]) => words);
    const open = part("question").querySelector("details")?.open ?? false;
    return [
      element("h3", {}, question.title),
      element("p", { className: "aside" }, [question.type, question.axis].filter(Boolean).join(", ")),
      element("ul", {}, ...options.map(([key, words]) => element("li", {}, `${key}: ${words}`))),
      element("details", { open }, element("summary", {}, "The first prompt"), ...prompt(question.prompts[0])),
      element("div", { className: "scroll", tabIndex: 0 }, answerTable(question)),
      element("p", { className: "aside" }, "Each answer has its number of samples in brackets. A model's name leads to its replies."),
    ];
  }

  function showPlace() {
    const order = listed();
    const at = order.indexOf(current);
    part("place").textContent = at < 0 ? "No question matches these filters." : `Question ${at + 1} of ${order.length}`;
    part("previous").ariaDisabled = at <= 0;
    part("next").ariaDisabled = at === order.length - 1;
  }

  function show(question) {
    current = question;
    for (const [row, each] of questionOf) row.ariaCurrent = each === question ? "true" : null;
    part("question").replaceChildren(...(question ? questionParts(question) : []));
    showPlace();
  }

  function go(question) {
    show(question);
    history.replaceState(null, "", `#${question.id}`);
    part("place").scrollIntoView({ block: "nearest" });
  }

  function step(by) {
    const order = listed();
    const next = order[order.indexOf(current) + by];
    if (next) go(next);
  }

  function showAxes() {
    const shown = new Map(shownModels().map((model) => [model.id, model]));
    const rows = axes
      .filter(([id, axis]) => shown.has(id) && passes("axis", axis))
      .map(([id, , poles, ...figures]) => [
        shown.get(id).label,
        shown.get(id).origin,
        poles,
        ...figures.map((figure) => figure?.toFixed(2) ?? "–"),
      ]);
    const numbers = ["Score", "95% low", "95% high"].map((name) => [name, "number"]);
    part("axes").replaceChildren(table([["Model"], ["Origin"], ["Axis"], ...numbers], rows));
    part("axis-scores").hidden = !rows.length;
  }

  function applyFilters() {
    for (const [row, each] of questionOf) row.hidden = !(passes("axis", each.axis) && passes("type", each.type));
    const order = listed();
    show(order.includes(current) ? current : order[0]);
    showAxes();
  }

  const offer = (name, pairs) =>
    filters[name].append(...[...new Map(pairs)].filter(([id]) => id).map(([id, text]) => new Option(text, id)));
  offer("model", models.map((model) => [model.id, model.label]));
  offer("origin", models.map((model) => [model.origin, model.origin]));
  offer("axis", questions.map((question) => [question.axis, question.axis]));
  offer("type", questions.map((question) => [question.type, question.type]));

  part("filters").addEventListener("change", applyFilters);
  part("filters").addEventListener("reset", (event) => {
    event.preventDefault(); // the browser would clear the fields only after this handler
    for (const select of event.target.querySelectorAll("select")) select.value = "";
    applyFilters();
  });
  part("previous").onclick = () => step(-1);
  part("next").onclick = () => step(1);
  list.addEventListener("sorted", showPlace);
  window.addEventListener("hashchange", () => listed().includes(linked()) && show(linked()));
  document.addEventListener("keydown", (event) => {
    const by = new Map([["j", 1], ["k", -1]]).get(event.key);
    if (!by || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault(); // a filter that still has the focus would jump to that letter
    step(by);
  });

  part("questions").append(list);
  applyFilters();
  part("explorer").hidden = false;
})();
