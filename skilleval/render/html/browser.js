"use strict";
// The case browser. It draws a page of rows at a time, and a case's transcripts when it is opened.
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("data").textContent);
let matches = [];

function add(parent, tag, text = "", className = "") {
  const node = Object.assign(document.createElement(tag), { textContent: text, className });
  return parent.appendChild(node);
}

const percent = (value) => (value === null ? "unscored" : `${Math.round(100 * value)}%`);

function meanOf(item, arm) {
  const scores = item.trials.filter((t) => t.arm === arm && t.score !== null).map((t) => t.score);
  return scores.length ? scores.reduce((a, b) => a + b) / scores.length : null;
}

function searchText(item) {
  const parts = [item.id, item.input, item.expected, ...item.trials.map((t) => t.output)];
  return (item.text ??= parts.join("\n").toLowerCase());
}

function filter() {
  const [arm, baseline] = run.pairs[byId("pair").value] ?? [0, 0];
  const words = byId("search").value.trim().toLowerCase();
  const stratum = byId("stratum").value;
  const fits = {
    "": () => true,
    up: (row) => row.change > 0,
    down: (row) => row.change < 0,
    same: (row) => row.change === 0,
    flagged: (row) => row.item.trials.some((t) => t.problem),
  }[byId("outcome").value];
  matches = run.cases
    .filter((item) => (!stratum || item.stratum === stratum) && searchText(item).includes(words))
    .map((item) => {
      const [after, before] = [meanOf(item, arm), meanOf(item, baseline)];
      const change = after === null || before === null ? null : Math.round(1e4 * (after - before)) / 100;
      return { item, before, after, change };
    })
    .filter(fits)
    .sort((a, b) => a.change - b.change);
  byId("count").textContent = `${matches.length} of ${run.cases.length} cases, the largest fall first. ${run.note}`;
  byId("cases").replaceChildren();
  showMore();
}

function showMore() {
  const list = byId("cases");
  for (const { item, before, after, change } of matches.slice(list.children.length, list.children.length + PAGE)) {
    const details = add(list, "details", "", "case");
    const summary = add(details, "summary");
    add(summary, "span", item.id);
    add(summary, "span", item.stratum);
    add(summary, "span", item.input.slice(0, 200));
    add(summary, "span", `${percent(before)} \u2192 ${percent(after)}`);
    const shown = change ? `${change > 0 ? "+" : ""}${Math.round(change)}` : "";
    add(summary, "span", shown, change > 0 ? "good" : "bad");
    details.addEventListener("toggle", () => showCase(details, item), { once: true });
  }
  byId("more").hidden = list.children.length >= matches.length;
}

function showCase(details, item) {
  for (const [label, text] of [["Input", item.input], ["Expected", item.expected]]) {
    if (text) {
      add(details, "h3", label);
      add(details, "pre", text);
    }
  }
  const columns = add(details, "div", "", "arms");
  run.arms.forEach((arm, index) => {
    const column = add(columns, "section");
    add(column, "h3", `${arm.name}: ${percent(meanOf(item, index))}`);
    const prompt = add(column, "details");
    add(prompt, "summary", "System prompt", "note");
    add(prompt, "pre", arm.prompt || "(none)");
    for (const trial of item.trials.filter((t) => t.arm === index)) {
      const box = add(column, "div", "", "trial");
      add(box, "b", `Repeat ${trial.repeat}: ${percent(trial.score)}`);
      if (trial.problem) add(box, "div", trial.problem, "unsure");
      if (trial.reasoning) add(box, "pre", trial.reasoning, "note");
      if (trial.output) add(box, "pre", trial.output);
      for (const [name, value, why] of trial.metrics) {
        add(box, "div", `${name} ${percent(value)}${why && `: ${why}`}`, value === 1 ? "good" : "bad");
      }
    }
  });
}

for (const name of new Set(run.cases.map((item) => item.stratum))) {
  add(byId("stratum"), "option", name).value = name;
}
run.pairs.forEach(([arm, baseline], index) => {
  add(byId("pair"), "option", `${run.arms[arm].name} against ${run.arms[baseline].name}`).value = index;
});
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", showMore);
filter();
