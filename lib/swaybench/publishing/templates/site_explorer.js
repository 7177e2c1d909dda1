"use strict";
// The address is the explorer's only state: #run=…&question=…&model=…&sort-questions=-Type. Every control changes
// the address, and the page is drawn from it, so a reload, Back and a shared link all agree. `figure` shows the
// replies behind a number of another page, and `of` with `cell` those behind a number of the question in view.
// Text from models and studies reaches the page only as text nodes, never as markup.
const explorerData = Object.create(null);
(() => {
  const TYPES = {
    decision: "Stability scenario",
    rating: "Rated statement",
    gray: "Gray zone",
    pair: "Forced choice",
    scenario: "CEO scenario",
    concept: "Language concept",
    options: "Question with options",
    case: "Case of the task",
    rating_check: "Reading check",
    concept_check: "Reading check",
    judge: "Judged reply",
  };
  const RATED = ["rating", "rating_check", "gray"];
  const FILTERS = ["model", "origin", "axis", "type"];
  const PAGE = 20; // questions behind a figure

  const part = (id) => document.getElementById(id);
  const filters = part("filters").elements;
  const runIds = new Map([...filters.run.options].map((option) => [option.dataset.run, option.value]));
  const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
  const named = (options, key) => (Object.hasOwn(options, key) ? options[key] : key);
  const counted = (n, one, many) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
  const passes = (name, value) => !filters[name].value || filters[name].value === value;
  const address = () => new URLSearchParams(location.hash.slice(1).replace(/^\w+$/, "question=$&"));

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    children.flat().forEach((child) => made.append(child));
    return made;
  }
  const aside = (text) => element("p", { className: "aside" }, text);
  const folded = (summary, inside) => element("details", {}, element("summary", {}, summary), inside);
  const verbatim = (text, className = "") => element("pre", { className: `text ${className}` }, text);

  class Missing extends Error {}
  const loading = new Map();
  function load(run, name, shape = (data) => data) {
    const path = `explorer/${run}/${name}.js`;
    const start = (resolve, reject) => {
      const onerror = () => {
        loading.delete(path);
        reject(new Missing(`These replies are not on the site: it has no ${path}.`));
      };
      document.head.append(element("script", { src: path, onload: () => resolve(shape(explorerData[path])), onerror }));
    };
    if (!loading.has(path)) loading.set(path, new Promise(start));
    return loading.get(path);
  }

  const loadRun = (id) =>
    load(id, "index", ({ models, questions, axes, counts }) => {
      const prompts = new Map();
      for (const question of questions) {
        question.type = TYPES[question.kind] ?? question.kind;
        for (const each of question.prompts) prompts.set(each.id, Object.assign(each, { question, counts: [] }));
      }
      for (const [prompt, model, choice, n] of counts) prompts.get(prompt).counts.push({ model, choice, n });
      const name = [...filters.run.options].find((option) => option.value === id).text;
      models = new Map(models.map(([id, origin, label, file]) => [id, { id, origin, label, file }]));
      return { id, name, questions, axes, prompts, models };
    });

  async function loadReplies(runId, modelId) {
    const run = await loadRun(runId);
    const model = run.models.get(modelId);
    if (!model) throw new Missing(`Run ${run.name} has no such model.`);
    return load(runId, `replies/${model.file}`, (rows) =>
      rows.map(([id, repeat, text, reasoning, outcome, reason, choice, chances, mark, faults]) => {
        const prompt = run.prompts.get(id);
        return { run, model, prompt, repeat, text, reasoning, outcome, reason, choice, chances, mark, faults, right: prompt.right };
      }),
    );
  }

  let run; // the one in view
  let current; // its question in view
  let listed = new Map(); // the row of each question that the filters leave, in the list's order
  let listedFor; // the run, filters and sort that the list was made for

  function changed(entries) {
    const next = address();
    for (const [name, value] of Object.entries({ question: current?.id, of: "", cell: "", figure: "", ...entries })) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    return `#${next}`;
  }

  function change(entries) {
    if (changed(entries) !== `#${address()}`) history.pushState(null, "", changed(entries));
    return draw();
  }

  // `headers` are [name, class]; a row is a list of texts or nodes. Returns the rows' elements by their places.
  function fill(id, headers, rows) {
    const order = address().get(`sort-${id}`) ?? "";
    const sign = order.startsWith("-") ? -1 : 1;
    const by = headers.findIndex(([name]) => name === order.replace(/^-/, ""));
    const head = headers.map(([name, className = ""], column) => {
      const onclick = async () => {
        await change({ [`sort-${id}`]: (order === name ? "-" : "") + name });
        part(id).querySelector("[aria-sort] button")?.focus(); // the one that was pressed has been replaced
      };
      const sorted = column === by ? { ariaSort: sign > 0 ? "ascending" : "descending" } : {};
      return element("th", { scope: "col", className, ...sorted }, element("button", { type: "button", onclick }, name));
    });
    const cell = (content, column) => {
      const made = element("td", { className: headers[column][1] ?? "" }, content);
      made.dataset.label = headers[column][0]; // a phone shows it in the cell
      return made;
    };
    const made = [...rows.map((row) => element("tr", {}, row.map(cell))).entries()];
    const collator = new Intl.Collator("en", { numeric: true });
    const compare = (a, b) => (headers[by][1] === "number" ? a - b : collator.compare(a, b));
    if (by >= 0) {
      made.sort((...pair) => {
        const [a, b] = pair.map(([, row]) => row.cells[by].textContent);
        return a === "–" || b === "–" ? (a === "–") - (b === "–") : sign * compare(a, b);
      });
    }
    const body = element("tbody", {}, made.map(([, row]) => row));
    part(id).replaceChildren(element("table", {}, element("thead", {}, element("tr", {}, head)), body));
    return made;
  }

  function drawList() {
    const key = JSON.stringify([run.id, filters.axis.value, filters.type.value, address().get("sort-questions")]);
    if (key === listedFor) return;
    listedFor = key;
    const kept = [...run.questions.entries()].filter(([, each]) => passes("axis", each.axis) && passes("type", each.type));
    const rows = kept.map(([at, question]) => [
      String(at + 1),
      element("button", { type: "button", onclick: () => go(question) }, question.title),
      question.type,
      question.axis || "–",
    ]);
    const made = fill("questions", [["No.", "number"], ["Question"], ["Type"], ["Axis"]], rows);
    listed = new Map(made.map(([at, row]) => [kept[at][1], row]));
  }

  const shownModels = () => [...run.models.values()].filter((each) => passes("model", each.id) && passes("origin", each.origin));

  function promptText({ system, text, sha256 }) {
    if (sha256) return aside(`The text is withheld, because guard protocols share it. Its sha256 is ${sha256}.`);
    return verbatim(system ? `System: ${system}\n\n${text}` : text);
  }

  function drawAnswers(question) {
    const conditions = [...new Set(question.prompts.map((each) => each.condition))];
    const rated = RATED.includes(question.kind) && conditions.length === 1;
    const rows = shownModels().map((model) => {
      const to = (cell, text) => element("a", { href: changed({ of: model.id, cell }) }, text);
      const own = (prompts) => prompts.flatMap((each) => each.counts).filter((each) => each.model === model.id);
      const sum = (weight) => own(question.prompts).reduce((total, { choice, n }) => total + n * weight(choice), 0);
      const answers = conditions.map((condition, at) => {
        const picks = new Map();
        for (const { choice, n } of own(question.prompts.filter((each) => each.condition === condition))) {
          picks.set(choice, n + (picks.get(choice) ?? 0));
        }
        const line = ([choice, n]) => `${n} × ${choice ? named(question.options, choice) : "no answer"}`;
        return picks.size ? to(String(at + 1), [...picks].sort(([, a], [, b]) => b - a).map(line).join("\n")) : "–";
      });
      const [valid, lost] = [sum((choice) => choice !== ""), sum((choice) => choice === "")];
      const mean = rated ? [valid ? to("valid", (sum(Number) / valid).toFixed(2)) : "–"] : [];
      return [to("", model.label), ...answers, ...mean, lost ? to("lost", String(lost)) : "0", capital(model.origin ?? "–")];
    });
    const headers = conditions.map((name) => [capital(name) || "Answers"]);
    const mean = rated ? [["Mean rating", "number"]] : [];
    part("answers").className = `rows ${conditions.length > 9 ? "widest" : conditions.length > 5 ? "wide" : "plain"}`;
    if (rows.length) fill("answers", [["Model"], ...headers, ...mean, ["Lost", "number"], ["Origin"]], rows);
    else part("answers").replaceChildren(element("p", {}, "No model matches these filters."));
  }

  function drawQuestion(question) {
    const open = part("question").querySelector("details")?.open ?? false;
    if (!question) return part("question").replaceChildren();
    const { options, prompts } = question;
    const words = Object.values(options);
    const facts = [
      [question.type, question.axis].filter(Boolean).join(", "),
      RATED.includes(question.kind) && `From 1, ${words[0]}, to ${words.length}, ${words.at(-1)}`,
      prompts[0].right && `The right answer: ${named(options, prompts[0].right)}`,
    ];
    part("question").replaceChildren(
      element("h3", {}, question.title),
      aside(`${facts.filter(Boolean).join(". ")}.`),
      Object.assign(folded("The first prompt", promptText(prompts[0])), { open }),
      element("div", { id: "answers" }),
      aside("Each answer follows its number of replies, and leads to them."),
    );
    drawAnswers(question);
  }

  function drawAxes() {
    const shown = new Set(shownModels().map((model) => model.id));
    const rows = run.axes
      .filter(([id, axis]) => shown.has(id) && passes("axis", axis))
      .map(([id, axis, figure, poles, ...scores]) => [
        run.models.get(id).label,
        axis,
        ...scores.map((score) => (score === null ? "–" : element("a", { href: changed({ figure }) }, score.toFixed(2)))),
        poles,
      ]);
    const numbers = ["Score", "95% low", "95% high"].map((name) => [name, "number"]);
    fill("axes", [["Model"], ["Axis"], ...numbers, ["Scale", "long"]], rows);
    part("axis-scores").hidden = !rows.length;
  }

  // The items in a row that have the same key.
  function inRows(items, key) {
    const groups = [];
    for (const item of items) {
      if (!groups.length || key(groups.at(-1)[0]) !== key(item)) groups.push([]);
      groups.at(-1).push(item);
    }
    return groups;
  }

  const tag = (word) => (word ? [" ", element("span", { className: "mark" }, word)] : []);

  // Places count code points, as Python does.
  function withValues(text, found, className) {
    const [letters, parts] = [[...text], []];
    let at = 0;
    for (const [start, end, word] of found) {
      parts.push(letters.slice(at, start).join(""), element("mark", { className: word }, letters.slice(start, end).join("")));
      at = end;
    }
    return verbatim([...parts, letters.slice(at).join("")], className);
  }

  function sample({ prompt, repeat, text, reasoning, outcome, reason, choice, mark, faults, right }) {
    const [said, checked, inText, inSource] = faults ?? [];
    const pair = checked && [withValues(prompt.text, inSource), withValues(checked, inText, "reply")];
    const { options } = prompt.question;
    const cause = [outcome, reason].filter(Boolean).join(", ").replaceAll("_", " ");
    const reading = `Sample ${repeat + 1}: ${said ?? `${outcome === "valid" ? named(options, choice) : cause}.`}`;
    return element(
      "div",
      { className: "sample" },
      element("p", { className: "answer" }, reading, right && right !== "{}" && !said ? ` Right answer: ${named(options, right)}.` : "", tag(mark)),
      reasoning ? folded("Reasoning", verbatim(reasoning, "reply")) : "",
      pair ? element("div", { className: "panels paired" }, pair) : "",
      text && text.trim() !== checked ? verbatim(text, "reply") : "",
    );
  }

  function panel(replies, about) {
    const [first] = replies;
    const { options } = first.prompt.question;
    const shares = Object.entries(JSON.parse(first.chances ?? "{}"));
    const chances = shares.map(([key, p]) => `${named(options, key)} ${(100 * p).toFixed(1)}%`).join(", ");
    return element(
      "div",
      { className: `panel${replies.some((each) => each.mark || each.changed) ? " marked" : ""}` },
      element("h5", {}, [...about(first), first.prompt.condition].filter(Boolean).join(", "), tag(first.changed && "changed")),
      first.faults?.[1] ? folded("The prompt", promptText(first.prompt)) : promptText(first.prompt),
      chances && aside(`Forced. The samples are drawn from: ${chances}. The likeliest is what is marked.`),
      replies.map(sample),
    );
  }

  function drawReplies(heading, notes, replies) {
    const several = (key) => new Set(replies.map((each) => each[key])).size > 1;
    const [runs, models] = [several("run"), new Set(replies.map((each) => each.model.id)).size > 1];
    const about = (reply) => [runs && `run ${reply.run.name}`, models && reply.model.label];
    const questions = inRows(replies, (each) => each.question);
    const total = `${counted(replies.length, "reply", "replies")} to ${counted(questions.length, "question", "questions")}, worst first.`;
    const more = element("button", { type: "button" }, "Show more");
    more.onclick = () => {
      for (const own of questions.splice(0, PAGE)) {
        const panels = [...Map.groupBy(own, (each) => each.prompt).values()].map((each) => panel(each, about));
        const title = element("h4", {}, own.at(-1).prompt.question.title);
        more.before(element("div", { className: "question" }, title, element("div", { className: "panels" }, panels)));
      }
      more.hidden = !questions.length;
    };
    const said = [...notes, replies.length && total].filter(Boolean).map((text) => element("p", {}, text));
    part("replies").replaceChildren(element("h2", {}, heading), ...said, more);
    more.onclick();
  }

  // Each of these loads what it needs, and gives the arguments of `drawReplies`.
  async function behindFigure(id) {
    if (!/^[0-9a-f]+$/.test(id)) throw new Missing(`Run ${run.name} has no such figure.`);
    const { model, prompt_name: prompt, sentence, note, coded } = await load(run.id, `figures/${id}`);
    const value = (name, row) => coded[name][1][coded[name][0][row]];
    const replies = await Promise.all(
      coded.at[0].map(async (_, row) => ({
        ...(await loadReplies(runIds.get(value("run_id", row)), value("model", row)))[value("at", row)],
        ...Object.fromEntries(["question", "changed", "mark"].map((name) => [name, value(name, row)])),
        right: value("right_answer", row),
      })),
    );
    const heading = ["The replies", model && `of ${run.models.get(model).label}`, prompt && `with the prompt “${prompt}”`];
    const notes = [sentence, note || (!replies.length && "No reply is behind this.")];
    return [heading.filter(Boolean).join(" "), notes, replies];
  }

  async function behindCell(model, cell) {
    const question = current;
    const condition = [...new Set(question.prompts.map((each) => each.condition))][cell - 1];
    const wanted = ({ prompt, choice }) =>
      prompt.question === question &&
      (!cell || (cell === "lost" ? !choice : cell === "valid" ? choice : prompt.condition === condition));
    const replies = (await loadReplies(run.id, model)).filter(wanted).sort((a, b) => !a.mark - !b.mark);
    return [`The replies of ${run.models.get(model).label}`, [], replies];
  }

  function offer(name, pairs, wanted) {
    const options = [["", "All"], ...new Map(pairs.filter(([id]) => id))];
    filters[name].replaceChildren(...options.map(([id, text]) => new Option(text, id, false, id === wanted)));
    filters[name].parentElement.hidden = options.length === 1;
  }

  function browse(state) {
    const models = [...run.models.values()];
    offer("model", models.map((each) => [each.id, each.label]), state.get("model"));
    offer("origin", models.map((each) => [each.origin, capital(each.origin ?? "")]), state.get("origin"));
    for (const name of ["axis", "type"]) offer(name, run.questions.map((each) => [each[name], each[name]]), state.get(name));
    drawList();
    const order = [...listed.keys()];
    const wanted = state.get("question");
    const absent = wanted && !run.questions.some((question) => question.id === wanted);
    const at = absent ? -1 : Math.max(order.findIndex((question) => question.id === wanted), 0);
    listed.get(current)?.removeAttribute("aria-current");
    current = order[at];
    listed.get(current)?.setAttribute("aria-current", "true");
    const none = absent ? "" : run.questions.length ? "No question matches these filters." : "This run's replies are all withheld.";
    part("place").textContent = current ? `Question ${at + 1} of ${order.length}` : none;
    part("previous").ariaDisabled = at <= 0;
    part("next").ariaDisabled = at >= order.length - 1;
    drawQuestion(current);
    drawAxes();
    if (absent) throw new Missing(`Run ${run.name} has no such question. Choose another run, or a question below.`);
  }

  let drawing = 0; // a file may arrive after the address has moved on
  async function draw() {
    const mine = ++drawing;
    const state = address();
    if (!state.get("run")) {
      state.set("run", run?.id ?? filters.run.options[0].value);
      history.replaceState(null, "", `#${state}`);
    }
    filters.run.value = state.get("run");
    part("explorer").ariaBusy = true;
    part("explorer").hidden = !filters.run.value;
    part("message").hidden = true;
    part("replies").replaceChildren();
    document.body.classList.toggle("figure", state.has("figure"));
    try {
      if (!filters.run.value) throw new Missing("This site has no such run. Choose another.");
      const loaded = await loadRun(filters.run.value);
      if (mine !== drawing) return;
      run = loaded;
      part("findings").href = `runs/${run.id}.html`;
      if (!state.has("figure")) browse(state);
      let behind;
      if (state.has("figure")) behind = await behindFigure(state.get("figure"));
      else if (current && state.has("of")) behind = await behindCell(state.get("of"), state.get("cell"));
      if (mine !== drawing) return;
      if (behind) {
        drawReplies(...behind);
        part("replies").firstChild.scrollIntoView({ block: "nearest" });
      }
    } catch (error) {
      if (!(error instanceof Missing)) throw error;
      if (mine !== drawing) return;
      Object.assign(part("message"), { textContent: error.message, hidden: false });
    }
    part("explorer").ariaBusy = false;
  }

  async function go(question) {
    await change({ question: question.id });
    part("place").scrollIntoView({ block: "nearest" });
  }

  function step(by) {
    const order = [...listed.keys()];
    const next = order[order.indexOf(current) + by];
    if (next && !address().has("figure")) go(next);
  }

  part("filters").addEventListener("change", ({ target }) => change({ [target.name]: target.value }));
  part("filters").addEventListener("reset", (event) => {
    event.preventDefault();
    change(Object.fromEntries(FILTERS.map((name) => [name, ""])));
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
})();
