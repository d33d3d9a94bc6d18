// One version's answer to the message: the verdict, the bars and the explanation.

import { element, offer, percent, ranked, say } from "./dom.js";

const BARS_SHOWN = 6;

export class AnswerCard {
  node = document.querySelector("#answer").content.firstElementChild.cloneNode(true);
  #answer;
  #explained;
  #allBars = false;

  constructor() {
    this.#part(".more").onclick = () => {
      this.#allBars = !this.#allBars;
      this.#drawBars();
    };
    this.#part(".why select").onchange = () => this.#drawWords();
    this.#part(".copy").onclick = () => this.#copy();
  }

  /** What is shown stays, dimmed if the wait is long, until the next answer replaces it. */
  awaitAnswer() {
    this.node.ariaBusy = "true";
  }

  /** `threshold` is undefined if the server does not tell it for this version. */
  showAnswer({ answer, threshold, milliseconds, curl }) {
    this.#answer = answer;
    this.#heading(`${answer.model}, version ${answer.version}`, curl, null);
    const latency = milliseconds.toFixed(milliseconds < 10 ? 1 : 0);
    this.#part(".latency").textContent = `${latency} ms round trip`;
    const chips = answer.intents.map((intent) => element("bdi", "chip", intent));
    if (!chips.length) chips.push(element("span", "chip none", "No intent"));
    this.#part(".verdict").replaceChildren(...chips);
    say(this.#part(".threshold"), threshold && `threshold ${percent(threshold)}`);
    this.#part(".chart").style.setProperty("--threshold", threshold ?? "");
    this.#part(".chart").classList.toggle("marked", threshold !== undefined);
    this.#drawBars();
  }

  showExplanation(text, { intents, examples }) {
    this.#explained = { text, intents };
    const select = this.#part(".why select");
    offer(select, intents.map(({ intent }) => [intent, intent]));
    select.selectedIndex = 0;
    select.hidden = !intents.length;
    this.#drawWords();
    const hidden = "Training phrases are hidden. Set INTENTD_SHOW_EXAMPLES=true to show them.";
    const rows = examples?.map(exampleRow) ?? [element("li", "quiet", hidden)];
    this.#part(".examples").replaceChildren(...rows);
    this.node.ariaBusy = "false";
  }

  showProblem({ title, message, curl }) {
    this.#heading(title, curl, message);
    this.#part(".latency").textContent = "";
    this.node.ariaBusy = "false";
  }

  #part(selector) {
    return this.node.querySelector(selector);
  }

  #heading(title, curl, problem) {
    this.#part("h2").textContent = title;
    this.#part("pre").textContent = curl;
    this.#part(".copy").textContent = "Copy";
    say(this.#part(".problem"), problem);
    this.#part(".panes").hidden = problem !== null;
    this.node.hidden = false;
  }

  #drawBars() {
    const { probabilities, intents } = this.#answer;
    const all = ranked(probabilities);
    const few = Math.max(BARS_SHOWN, intents.length);
    const shown = this.#allBars ? all : all.slice(0, few);
    // Rows are reused, so that a bar slides to its new length.
    const list = this.#part(".bars");
    while (list.children.length > shown.length) list.lastElementChild.remove();
    shown.forEach(([intent, probability], index) => {
      const row = list.children[index] ?? list.appendChild(emptyBar());
      const [name, track, value] = row.children;
      row.classList.toggle("accepted", intents.includes(intent));
      name.textContent = name.title = intent;
      track.firstElementChild.style.width = `${100 * probability}%`;
      value.textContent = percent(probability);
    });
    const label = this.#allBars ? "Show fewer" : `Show all ${all.length}`;
    say(this.#part(".more"), all.length > few ? label : null);
  }

  #drawWords() {
    const { text, intents } = this.#explained;
    const evidence = intents[this.#part(".why select").selectedIndex];
    const effects = evidence ? [...evidence.words_for, ...evidence.words_against] : [];
    const strongest = Math.max(...effects.map(({ weight }) => Math.abs(weight)));
    const characters = [...text]; // The server counts code points, and a string does not.
    const pieces = [];
    let done = 0;
    for (const { start, end, weight } of effects.sort((a, b) => a.start - b.start)) {
      if (start < done) continue;
      const word = characters.slice(start, end).join("");
      pieces.push(characters.slice(done, start).join(""), marked(word, weight, strongest));
      done = end;
    }
    this.#part(".words").replaceChildren(...pieces, characters.slice(done).join(""));
  }

  async #copy() {
    const command = this.#part("pre");
    try {
      await navigator.clipboard.writeText(command.textContent);
      this.#part(".copy").textContent = "Copied";
    } catch {
      // A page on plain HTTP has no clipboard unless it is on localhost.
      getSelection().selectAllChildren(command);
      this.#part(".copy").textContent = "Selected";
    }
  }
}

function emptyBar() {
  const track = element("span", "track", element("span", "fill"));
  return element("li", "", element("bdi", "name"), track, element("span", "value"));
}

function marked(word, weight, strongest) {
  const node = element("mark", weight > 0 ? "for" : "against", word);
  node.dataset.weight = `${weight > 0 ? "+" : "−"}${Math.abs(weight).toFixed(2)}`;
  node.title = `Without this, the score would be ${weight > 0 ? "lower" : "higher"}.`;
  node.style.setProperty("--strength", Math.abs(weight) / strongest);
  return node;
}

function exampleRow({ text, intents, similarity }) {
  const label = element("bdi", "tag", intents.join(" + ") || "none");
  const closeness = element("span", "value", similarity.toFixed(2));
  closeness.title = "Similarity to the message";
  return element("li", "", element("bdi", "phrase", text), label, closeness);
}
