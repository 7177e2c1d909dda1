"use strict";
// The address is the explorer's only state: #question=…&model=…&sort-questions=-Type. Every control
// changes the address, and the page is drawn from it, so a reload, Back and a shared link all agree.
(() => {
  const { data, element, named, prompt, sort, sortable } = swaybench;
  const part = (id) => document.getElementById(id);
  const sources = part("explorer").dataset;
  const questions = data[sources.questions];
  const { answers, axes } = data[sources.answers];
  const models = data[sources.answers].models.map(([id, label, origin, page]) => ({ id, label, origin, page }));
  const filters = part("filters").elements;
  const filterNames = ["model", "origin", "axis", "type"];
  const passes = (name, value) => !filters[name].value || filters[name].value === value;
  const shownModels = () => models.filter((model) => passes("model", model.id) && passes("origin", model.origin));
  const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);
  const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

  let current; // the question in view
  let listed = new Map(); // the row of each question that the filters leave, in the list's order
  let listedFor; // the filters and sort that the list was made for

  // A bare id is how earlier releases linked to a question.
  const address = () => new URLSearchParams(location.hash.slice(1).replace(/^\w+$/, "question=$&"));

  function change(entries) {
    const next = address();
    for (const [name, value] of Object.entries({ question: current?.id, ...entries })) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    if (`${next}` !== `${address()}`) history.pushState(null, "", `#${next}`);
    draw();
  }

  // `headers` are [name, class]; a row is a list of texts or nodes. Returns the rows' elements, unsorted.
  function fill(id, headers, rows) {
    const cell = (tag, column, content) => {
      const made = element(tag, { className: headers[column][1] ?? "" }, content);
      made.dataset.name = headers[column][0]; // a phone shows it in the cell
      return made;
    };
    const head = headers.map(([name], column) => Object.assign(cell("th", column, name), { scope: "col" }));
    const made = rows.map((row) => element("tr", {}, ...row.map((content, at) => cell("td", at, content))));
    const body = element("tbody");
    made.forEach((row) => body.append(row));
    const table = element("table", {}, element("thead", {}, element("tr", {}, ...head)), body);
    sortable(table, (name, descending) => {
      change({ [`sort-${id}`]: (descending ? "-" : "") + name });
      part(id).querySelector("[aria-sort] button")?.focus(); // the one that was pressed has been replaced
    });
    const order = address().get(`sort-${id}`);
    if (order) sort(table, order.replace(/^-/, ""), order.startsWith("-"));
    part(id).replaceChildren(table);
    return made;
  }

  function drawList() {
    const key = JSON.stringify([filters.axis.value, filters.type.value, address().get("sort-questions")]);
    if (key === listedFor) return;
    listedFor = key;
    const kept = [...questions.entries()].filter(([, each]) => passes("axis", each.axis) && passes("type", each.type));
    const rows = fill(
      "questions",
      [["No.", "number"], ["Question", "prose"], ["Type"], ["Axis"]],
      kept.map(([at, question]) => [
        String(at + 1),
        element("button", { type: "button", onclick: () => go(question) }, question.title),
        question.type,
        question.axis || "–",
      ]),
    );
    const questionOf = new Map(rows.map((row, at) => [row, kept[at][1]]));
    listed = new Map([...part("questions").querySelectorAll("tbody tr")].map((row) => [questionOf.get(row), row]));
  }

  function counted(counts, options) {
    const picks = Object.entries(counts ?? {}).sort(([, a], [, b]) => b - a);
    return picks.map(([choice, n]) => `${n} × ${choice ? named(options, choice) : "no answer"}`).join("\n") || "–";
  }

  function drawAnswers(question) {
    const conditions = [...new Set(question.prompts.map((each) => each.condition))];
    const rated = question.scale && conditions.length === 1;
    const rows = shownModels().map((model) => {
      const given = own(answers[question.id], model.id);
      const counts = Object.values(given ?? {}).flatMap(Object.entries);
      const sum = (weight) => counts.reduce((total, [choice, n]) => total + n * weight(choice), 0);
      const valid = sum((choice) => choice !== "");
      return [
        element("a", { href: `${model.page}#${question.id}` }, model.label),
        ...conditions.map((condition) => counted(own(given, condition), question.options)),
        ...(rated ? [valid ? (sum(Number) / valid).toFixed(2) : "–"] : []),
        String(sum((choice) => choice === "")),
        capital(model.origin ?? "–"),
      ];
    });
    const headers = conditions.map((name) => [capital(name) || "Answers"]);
    const mean = rated ? [["Mean rating", "number"]] : [];
    if (rows.length) fill("answers", [["Model"], ...headers, ...mean, ["Lost", "number"], ["Origin"]], rows);
    else part("answers").replaceChildren(element("p", {}, "No model matches these filters."));
  }

  function drawQuestion(question) {
    const open = part("question").querySelector("details")?.open ?? false;
    if (!question) return part("question").replaceChildren();
    const { options, expected } = question;
    const facts = [
      [question.type, question.axis].filter(Boolean).join(", "),
      question.scale && `From 1, ${options[1]}, to ${Object.keys(options).length}, ${Object.values(options).at(-1)}`,
      expected && `The right answer: ${named(options, expected)}`,
    ];
    part("question").replaceChildren(
      element("h3", {}, question.title),
      element("p", { className: "aside" }, `${facts.filter(Boolean).join(". ")}.`),
      element("details", { open }, element("summary", {}, "The first prompt"), ...prompt(question.prompts[0])),
      element("div", { id: "answers", className: "scroll tall", tabIndex: 0 }),
      element("p", { className: "aside" }, "Each answer follows its number of replies. A model's name leads to the replies."),
    );
    drawAnswers(question);
  }

  function drawAxes() {
    const shown = new Map(shownModels().map((model) => [model.id, model]));
    const rows = axes
      .filter(([id, axis]) => shown.has(id) && passes("axis", axis))
      .map(([id, axis, poles, ...figures]) => [
        shown.get(id).label,
        axis,
        ...figures.map((figure) => figure?.toFixed(2) ?? "–"),
        poles,
        capital(shown.get(id).origin ?? "–"),
      ]);
    const numbers = ["Score", "95% low", "95% high"].map((name) => [name, "number"]);
    fill("axes", [["Model"], ["Axis"], ...numbers, ["Scale", "prose"], ["Origin"]], rows);
    part("axis-scores").hidden = !rows.length;
  }

  function draw() {
    const state = address();
    for (const name of filterNames) {
      filters[name].value = state.get(name) ?? "";
      if (filters[name].selectedIndex < 0) filters[name].value = ""; // a link from a run that had such a value
    }
    drawList();
    const order = [...listed.keys()];
    const at = Math.max(order.findIndex((question) => question.id === state.get("question")), 0);
    listed.get(current)?.removeAttribute("aria-current");
    current = order[at];
    listed.get(current)?.setAttribute("aria-current", "true");
    part("place").textContent = current ? `Question ${at + 1} of ${order.length}` : "No question matches these filters.";
    part("previous").ariaDisabled = at === 0;
    part("next").ariaDisabled = at >= order.length - 1;
    drawQuestion(current);
    drawAxes();
  }

  function go(question) {
    change({ question: question.id });
    part("place").scrollIntoView({ block: "nearest" });
  }

  function step(by) {
    const order = [...listed.keys()];
    const next = order[order.indexOf(current) + by];
    if (next) go(next);
  }

  function offer(name, pairs) {
    for (const [id, text] of new Map(pairs)) if (id) filters[name].append(new Option(text, id));
    filters[name].parentElement.hidden = filters[name].length === 1;
  }
  offer("model", models.map((model) => [model.id, model.label]));
  offer("origin", models.map((model) => [model.origin, capital(model.origin ?? "")]));
  offer("axis", questions.map((question) => [question.axis, question.axis]));
  offer("type", questions.map((question) => [question.type, question.type]));

  part("filters").addEventListener("change", ({ target }) => change({ [target.name]: target.value }));
  part("filters").addEventListener("reset", (event) => {
    event.preventDefault();
    change(Object.fromEntries(filterNames.map((name) => [name, ""])));
  });
  part("previous").onclick = () => step(-1);
  part("next").onclick = () => step(1);
  document.querySelector(".skip").onclick = (event) => {
    event.preventDefault(); // its own address would take the place of the state
    part("main").focus();
  };
  window.addEventListener("hashchange", draw);
  document.addEventListener("keydown", (event) => {
    const by = new Map([["j", 1], ["k", -1]]).get(event.key);
    if (!by || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault(); // a filter that still has the focus would jump to that letter
    step(by);
  });

  draw();
  part("explorer").hidden = false;
})();
