"use strict";
// Text reaches the page only through textContent.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const pairs = [...document.querySelectorAll(".pair")];

function showSets() {
  const at = Number(byId("significance").value);
  const level = data.levels[at];
  const share = (rows) => (data.scored ? `${((100 * rows) / data.scored).toFixed(1)}%` : "–");
  byId("level").textContent = level;
  byId("significance").setAttribute("aria-valuetext", level);
  for (const status of ["decided", "ambiguous", "outlier"]) {
    byId(status).textContent = share(data.statuses[status][at]);
  }
  const inSets = data.inSets[at];
  const labelsInSets = inSets.reduce((sum, rows) => sum + rows, 0);
  byId("size").textContent = data.scored ? (labelsInSets / data.scored).toFixed(2) : "–";
  document.querySelectorAll(".in-set").forEach((cell, label) => {
    cell.textContent = inSets[label].toLocaleString("en");
  });
  data.rows.forEach((row, number) => {
    if (!row) return;
    const set = data.labels.filter((_, label) => row.p[label] > level);
    const decided = set.length === 1 && set[0] === row.prediction && !row.truncated;
    const verdict = pairs[number].querySelector(".verdict");
    verdict.replaceChildren(decided ? "decided: " : set.length ? "ambiguous: " : "outlier");
    for (const label of set) {
      const tag = Object.assign(document.createElement("span"), { className: "tag" });
      tag.textContent = label;
      verdict.append(tag, " ");
    }
  });
  showMatches();
}

function showMatches() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const why = byId("why").value;
  for (const pair of pairs) {
    const text = pair.textContent.toLowerCase();
    const fits = (!why || pair.dataset.why === why) && words.every((word) => text.includes(word));
    pair.hidden = !fits;
  }
  const shown = pairs.filter((pair) => !pair.hidden).length;
  byId("shown").textContent = `${shown} of ${pairs.length}`;
}

byId("significance").addEventListener("input", showSets);
byId("search").addEventListener("input", showMatches);
byId("why").addEventListener("input", showMatches);
showSets();
