// The table of intents, with their held-out figures and confusions.

import { element, percent, ranked } from "./dom.js";

const section = document.querySelector("#intents");
const filter = section.querySelector("#filter");
const sorters = section.querySelectorAll("th button");

let intents = [];
let order = { column: "f1", sign: 1 }; // The weakest first: they are the ones to work on.

/** `model` is a reply of /models/NAME. */
export function showIntents(model) {
  section.hidden = model.version === null;
  if (section.hidden) return;
  section.querySelector("h2").textContent = `Intents of ${model.name}, version ${model.version}`;
  const facts = {
    "Held-out accuracy": percent(model.metrics.accuracy),
    "Macro F1": percent(model.metrics.macro_f1),
    Intents: model.intents.length.toLocaleString("en"),
    Examples: model.metrics.rows.toLocaleString("en"),
    Algorithm: model.algorithm,
    Encoder: model.encoder?.split("/").findLast(Boolean) ?? "none",
  };
  const pair = ([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value));
  section.querySelector("#facts").replaceChildren(...Object.entries(facts).map(pair));
  intents = Object.entries(model.per_intent).map(([name, figures]) => ({ name, ...figures }));
  draw();
}

function draw() {
  const { column, sign } = order;
  for (const button of sorters) {
    const direction = sign > 0 ? "ascending" : "descending";
    button.parentElement.ariaSort = button.value === column ? direction : null;
  }
  const compare = (a, b) =>
    column === "name" ? a.name.localeCompare(b.name) : (a[column] ?? -1) - (b[column] ?? -1);
  const wanted = filter.value.trim().toLowerCase();
  const rows = intents
    .filter(({ name }) => name.toLowerCase().includes(wanted))
    .sort((a, b) => sign * compare(a, b))
    .map(row);
  if (!rows.length) {
    const cell = element("td", "quiet", "No intent has that in its name.");
    cell.colSpan = sorters.length + 1;
    rows.push(element("tr", "", cell));
  }
  section.querySelector("tbody").replaceChildren(...rows);
}

function row({ name, examples, precision, recall, f1, confused_with }) {
  const heading = element("th", "", element("bdi", "", name));
  heading.scope = "row";
  const figures = [...[f1, precision, recall].map(percent), String(examples)];
  const confusions = ranked(confused_with).map(([other, count]) =>
    element("span", "tag", element("bdi", "", other), ` ×${count}`),
  );
  const cells = figures.map((figure) => element("td", "value", figure));
  return element("tr", "", heading, ...cells, element("td", "confusions", ...confusions));
}

filter.oninput = draw;
for (const button of sorters) {
  button.onclick = () => {
    order = { column: button.value, sign: order.column === button.value ? -order.sign : 1 };
    draw();
  };
}
