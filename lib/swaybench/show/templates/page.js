// Escape closes the evidence that is open.
addEventListener("keydown", ({ key }) => {
  if (key === "Escape") document.querySelector(".evidence:target .back")?.click();
});
