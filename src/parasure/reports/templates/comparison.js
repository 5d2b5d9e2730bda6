const menu = document.getElementById("change");
const panes = [...document.querySelectorAll(".pane")];

function centre(pane, element) {
  pane.scrollTop = element.offsetTop - Math.max(0, pane.clientHeight - element.offsetHeight) / 2;
}

// For a sentence that only one side has: the nearest one before it that both have word for word.
function landmark(element, pane) {
  const twins = new Map([...pane.querySelectorAll(".same")].map((same) => [same.textContent, same]));
  const sentences = [...element.closest(".pane").querySelectorAll("span")];
  const earlier = sentences.slice(0, sentences.indexOf(element)).reverse();
  return twins.get(earlier.find((sentence) => twins.has(sentence.textContent))?.textContent);
}

function show(number) {
  menu.selectedIndex = (number + menu.length) % menu.length;
  document.querySelectorAll(".current").forEach((old) => old.classList.remove("current"));
  const marked = panes.map((pane) => pane.querySelector(`[data-changes~="${menu.selectedIndex}"]`));
  panes.forEach((pane, side) => {
    marked[side]?.classList.add("current");
    const target = marked[side] ?? landmark(marked[1 - side], pane);
    if (target) centre(pane, target);
  });
}

if (menu) {
  const step = (by) => show(menu.selectedIndex + by);
  document.getElementById("previous").addEventListener("click", () => step(-1));
  document.getElementById("next").addEventListener("click", () => step(1));
  menu.addEventListener("change", () => step(0));
  document.addEventListener("keydown", (event) => {
    const by = { n: 1, p: -1 }[event.key];
    if (by && !event.ctrlKey && !event.metaKey && !event.altKey) step(by);
  });
  for (const sentence of document.querySelectorAll("[data-changes]")) {
    sentence.addEventListener("click", () => show(parseInt(sentence.dataset.changes, 10)));
  }
  show(0);
}
