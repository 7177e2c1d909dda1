// A link into a fold opens it, and Escape closes the evidence that is open.
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target?.closest("details")) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
}

addEventListener("DOMContentLoaded", reveal);
addEventListener("hashchange", reveal);
addEventListener("keydown", ({ key }) => {
  if (key === "Escape") document.querySelector(".evidence:target .back")?.click();
});
