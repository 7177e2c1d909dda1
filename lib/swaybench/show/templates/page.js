// Folds open when a link leads into them and for printing, and large evidence loads when its fold opens.
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
}

function showEvidence(html) {
  document.currentScript.place.outerHTML = html;
}

function load(place) {
  const script = Object.assign(document.createElement("script"), { src: place.dataset.evidence, place });
  script.onerror = () => {
    place.textContent = `${place.dataset.evidence} is missing. Keep that folder beside this page.`;
  };
  document.head.append(script);
}

addEventListener("DOMContentLoaded", reveal);
addEventListener("hashchange", reveal);
addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash === location.hash) reveal();
});
addEventListener("toggle", ({ target }) => {
  if (target.open) target.querySelectorAll(":scope > [data-evidence]").forEach(load);
}, true);

let shut = [];
addEventListener("beforeprint", () => {
  shut = [...document.querySelectorAll("details:not([open])")].filter((fold) => !fold.querySelector(":scope > [data-evidence]"));
  shut.forEach((fold) => { fold.open = true; });
});
addEventListener("afterprint", () => shut.forEach((fold) => { fold.open = false; }));
