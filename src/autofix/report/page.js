const form = document.getElementById("filters");
const cards = [...document.querySelectorAll("article")];

function filter() {
  const { rule, safety, path } = Object.fromEntries(new FormData(form));
  for (const card of cards) {
    card.hidden = !(
      (!rule || card.dataset.rule === rule) &&
      (!safety || card.dataset.safety === safety) &&
      card.dataset.path.toLowerCase().includes(path.toLowerCase())
    );
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector("article:not([hidden])");
  }
  const shown = cards.filter((card) => !card.hidden).length;
  document.getElementById("shown").value = `${shown} of ${cards.length} shown`;
}

if (form) {
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  // Browsers restore the form's values after the script has run.
  addEventListener("pageshow", filter);
}
