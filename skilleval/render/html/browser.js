"use strict";
// The case browser. It draws a page of rows at a time, and a case's transcripts when it is opened.
const ROWS_PER_PAGE = 50;
const INPUT_PREVIEW_LENGTH = 200;
const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("data").textContent);
// These are the rows that pass the filters, whether or not they are drawn yet.
let matches = [];

// Each value of the "outcome" menu has a test for the rows that it keeps.
const OUTCOMES = {
  "": () => true,
  up: (row) => row.change > 0,
  down: (row) => row.change < 0,
  same: (row) => row.change === 0,
  flagged: (row) => row.item.trials.some((trial) => trial.problem),
};

// Text is set with textContent, so that nothing in it is read as HTML.
function add(parent, tag, text = "", className = "") {
  const node = document.createElement(tag);
  node.textContent = text;
  node.className = className;
  return parent.appendChild(node);
}

function percent(value) {
  return value === null ? "unscored" : `${Math.round(100 * value)}%`;
}

function trialsOf(item, arm) {
  return item.trials.filter((trial) => trial.arm === arm);
}

function meanOf(item, arm) {
  const scores = trialsOf(item, arm).map((trial) => trial.score).filter((score) => score !== null);
  if (scores.length === 0) return null;
  return scores.reduce((sum, score) => sum + score) / scores.length;
}

// The text is kept on the case, since every keystroke searches it again.
function searchText(item) {
  if (item.text === undefined) {
    const outputs = item.trials.map((trial) => trial.output);
    item.text = [item.id, item.input, item.expected, ...outputs].join("\n").toLowerCase();
  }
  return item.text;
}

function rowOf(item, arm, baseline) {
  const before = meanOf(item, baseline);
  const after = meanOf(item, arm);
  let change = null;
  if (before !== null && after !== null) {
    // The change is in points, rounded so that equal scores give exactly 0.
    change = Math.round(1e4 * (after - before)) / 100;
  }
  return { item, before, after, change };
}

function applyFilters() {
  // A run that compared nothing has no pairs, so its first arm stands on both sides.
  const [arm, baseline] = run.pairs[byId("pair").value] ?? [0, 0];
  const words = byId("search").value.trim().toLowerCase();
  const stratum = byId("stratum").value;
  matches = run.cases
    .filter((item) => !stratum || item.stratum === stratum)
    .filter((item) => searchText(item).includes(words))
    .map((item) => rowOf(item, arm, baseline))
    .filter(OUTCOMES[byId("outcome").value])
    .sort((first, second) => first.change - second.change);
  const count = `${matches.length} of ${run.cases.length} cases`;
  byId("count").textContent = `${count}, the largest fall first. ${run.note}`;
  byId("cases").replaceChildren();
  showMore();
}

function showMore() {
  const list = byId("cases");
  const drawn = list.children.length;
  for (const row of matches.slice(drawn, drawn + ROWS_PER_PAGE)) {
    addRow(list, row);
  }
  byId("more").hidden = list.children.length >= matches.length;
}

function changeText(change) {
  if (!change) return "";
  const sign = change > 0 ? "+" : "";
  return `${sign}${Math.round(change)}`;
}

function addRow(list, { item, before, after, change }) {
  const details = add(list, "details", "", "case");
  const summary = add(details, "summary");
  add(summary, "span", item.id);
  add(summary, "span", item.stratum);
  add(summary, "span", item.input.slice(0, INPUT_PREVIEW_LENGTH));
  add(summary, "span", `${percent(before)} \u2192 ${percent(after)}`);
  add(summary, "span", changeText(change), change > 0 ? "good" : "bad");
  details.addEventListener("toggle", () => showCase(details, item), { once: true });
}

function showCase(details, item) {
  addHeadedText(details, "Input", item.input);
  addHeadedText(details, "Expected", item.expected);
  const columns = add(details, "div", "", "arms");
  run.arms.forEach((arm, index) => {
    const column = add(columns, "section");
    add(column, "h3", `${arm.name}: ${percent(meanOf(item, index))}`);
    const prompt = add(column, "details");
    add(prompt, "summary", "System prompt", "note");
    add(prompt, "pre", arm.prompt || "(none)");
    for (const trial of trialsOf(item, index)) {
      addTrial(column, trial);
    }
  });
}

function addHeadedText(parent, heading, text) {
  if (!text) return;
  add(parent, "h3", heading);
  add(parent, "pre", text);
}

function addTrial(column, trial) {
  const box = add(column, "div", "", "trial");
  add(box, "b", `Repeat ${trial.repeat}: ${percent(trial.score)}`);
  if (trial.problem) add(box, "div", trial.problem, "unsure");
  if (trial.reasoning) add(box, "pre", trial.reasoning, "note");
  if (trial.output) add(box, "pre", trial.output);
  for (const [name, value, evidence] of trial.metrics) {
    let text = `${name} ${percent(value)}`;
    if (evidence) text += `: ${evidence}`;
    add(box, "div", text, value === 1 ? "good" : "bad");
  }
}

function addOption(menuId, text, value) {
  const option = add(byId(menuId), "option", text);
  option.value = value;
}

for (const name of new Set(run.cases.map((item) => item.stratum))) {
  addOption("stratum", name, name);
}
run.pairs.forEach(([arm, baseline], index) => {
  addOption("pair", `${run.arms[arm].name} against ${run.arms[baseline].name}`, index);
});
byId("filters").addEventListener("input", applyFilters);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", showMore);
applyFilters();
