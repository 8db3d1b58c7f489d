const form = document.getElementById("filters");
const cards = [...document.querySelectorAll("article")];
let wasFiltered = false;

function filter() {
  const { rule, safety, path } = Object.fromEntries(new FormData(form));
  for (const card of cards) {
    card.hidden = !(
      (!rule || card.dataset.rule === rule) &&
      (!safety || card.dataset.safety === safety) &&
      card.dataset.path.toLowerCase().includes(path.toLowerCase())
    );
  }
  for (const group of document.querySelectorAll("section, .group, section details")) {
    group.hidden = !group.querySelector("article:not([hidden])");
  }
  // A filter must not leave its matches folded away.
  const isFiltered = Boolean(rule || safety || path);
  if (isFiltered || wasFiltered) {
    for (const fold of document.querySelectorAll("section details")) fold.open = isFiltered;
  }
  wasFiltered = isFiltered;
  document.body.classList.toggle("filtered", isFiltered);
  const shown = cards.filter((card) => !card.hidden).length;
  document.getElementById("shown").value = `${shown} of ${cards.length} shown`;
}

if (form) {
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  // A link to a rule has to work while a filter hides that rule.
  document.getElementById("summary").addEventListener("click", (event) => {
    if (event.target.closest("a")) {
      form.reset();
      filter();
    }
  });
  // Browsers restore the form's values after the script has run.
  addEventListener("pageshow", filter);
}
