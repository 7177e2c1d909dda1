"use strict";
(() => {
  const { data, element, named, prompt } = swaybench;
  const aside = (text) => element("p", { className: "aside sample" }, text);
  const block = (text) => element("pre", { className: "text reply" }, text);
  const folded = (className, summary, ...inside) =>
    element("details", { className }, element("summary", {}, summary), ...inside);

  const load = (root, path) =>
    new Promise((resolve, reject) => {
      const script = { src: root + path, onload: () => resolve(data[path]), onerror: () => reject(path) };
      document.head.append(element("script", script));
    });

  function sample([repeat, reply, reasoning, outcome, reason, choice], options) {
    const cause = [outcome, reason].filter(Boolean).join(", ").replaceAll("_", " ");
    const reading = outcome === "valid" ? `read as: ${named(options, choice)}` : `lost: ${cause}`;
    return [
      aside(`Sample ${repeat + 1}, ${reading}`),
      ...(reasoning ? [folded("", "Reasoning", block(reasoning))] : []),
      ...(reply ? [block(reply)] : []),
    ];
  }

  function chances([, , , , , , labelMass, probabilities], options) {
    if (!probabilities) return [];
    const shares = Object.entries(JSON.parse(probabilities)).map(
      ([key, p]) => `${named(options, key)} ${(100 * p).toFixed(1)}%`,
    );
    return [aside(`Forced. The samples are drawn from: ${shares.join(", ")}. Label mass ${labelMass?.toFixed(2)}.`)];
  }

  function questionPart(question, replies) {
    const part = folded("question", question.title);
    part.dataset.id = question.id;
    for (const each of question.prompts.filter(({ id }) => replies[id])) {
      if (each.condition) part.append(element("h4", {}, each.condition));
      part.append(...prompt(each), ...chances(replies[each.id][0], question.options));
      for (const reply of replies[each.id]) part.append(...sample(reply, question.options));
    }
    return part;
  }

  function byType(questions, replies) {
    const groups = new Map();
    for (const question of questions.filter(({ prompts }) => prompts.some(({ id }) => replies[id]))) {
      if (!groups.has(question.type)) groups.set(question.type, []);
      groups.get(question.type).push(questionPart(question, replies));
    }
    const parts = [...groups].map(([type, inside]) => folded("type", `${type} (${inside.length})`, ...inside));
    return parts.length ? parts : [aside("No reply of this run is public.")];
  }

  // The explorer links to a question in the latest run.
  function reveal() {
    const linked = [...document.querySelectorAll(".question")].find((part) => `#${part.dataset.id}` === location.hash);
    for (let part = linked; part; part = part.parentElement.closest("details")) part.open = true;
    linked?.scrollIntoView();
    linked?.querySelector("summary").focus();
  }

  async function fill(run) {
    if (!run.open || run.dataset.loaded) return;
    const { root, questions, replies } = run.dataset;
    const place = run.querySelector("div");
    run.dataset.loaded = "yes";
    place.replaceChildren(aside("Loading…"));
    const loaded = await Promise.all([load(root, questions), load(root, replies)]).catch((path) => {
      delete run.dataset.loaded;
      place.replaceChildren(aside(`The file ${path} did not load. Close and open this run to try again.`));
    });
    if (loaded) place.replaceChildren(...byType(...loaded));
  }

  const runs = [...document.querySelectorAll(".run")];
  for (const run of runs) run.addEventListener("toggle", () => fill(run));
  fill(runs[0]).then(reveal);
  window.addEventListener("hashchange", reveal);
})();
