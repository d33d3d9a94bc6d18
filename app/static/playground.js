// The page's flow: the key, the choice of model and versions, and a request for each pause in typing.

import { AnswerCard } from "./answer.js";
import { asCurl, call, hasKey, Refusal, setKey } from "./api.js";
import { offer, say } from "./dom.js";
import { showIntents } from "./intents.js";

const TYPING_PAUSE_MS = 150;
const RETRY_MS = 1000;
const NO_MODEL = {
  code: "no_model",
  message: "No model has been trained yet.",
  remedy: "Run `intentd train DATA.csv`, and this page will pick it up.",
};

const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((n) => [n.id, n]));
const cards = [new AnswerCard(), new AnswerCard()];
page.answers.append(...cards.map((card) => card.node));

/** Replies of /models/NAME for the chosen versions, by version. */
let described = new Map();
let loading = new AbortController();
let asking = new AbortController();
let typingTimer, retryTimer;

/** Read what the server has, fill the pickers, and ask again. */
async function load() {
  clearTimeout(retryTimer);
  loading.abort();
  asking.abort();
  const { signal } = (loading = new AbortController());
  try {
    const { models } = await call("models", { signal });
    if (!models.length) throw new Refusal(NO_MODEL);
    const first = models.find((model) => model.default) ?? models[0];
    offer(page.model, models.map(({ name }) => [name, name]), first.name);
    const path = `models/${encodeURIComponent(page.model.value)}`;
    const active = await call(path, { signal });
    offerVersions(active);
    const others = chosenVersions().filter((version) => version && version !== active.version);
    // A version that does not load says why in its own card.
    const details = await Promise.all(
      others.map((version) => call(`${path}?version=${version}`, { signal }).catch(() => active)),
    );
    signal.throwIfAborted();
    described = new Map([active, ...details].map((model) => [model.version, model]));
    showIntents(described.get(chosenVersions()[0]) ?? active);
    say(page.problem, active.error);
    showWorkspace();
    ask();
  } catch (error) {
    if (!isShown(error)) return;
    say(page.problem, error.message);
    loadLater();
  }
}

function loadLater() {
  clearTimeout(retryTimer);
  retryTimer = setTimeout(load, RETRY_MS);
}

function offerVersions({ version: active, versions }) {
  const stored = [...versions].reverse().map((version) => [String(version), String(version)]);
  offer(page.version, [["", `Active (${active ?? "none"})`], ...stored]);
  offer(page.compare, [["", "Nothing"], ...stored]);
}

/** One for each card in use. Undefined stands for whichever version is active. */
function chosenVersions() {
  const [version, other] = [page.version, page.compare].map(({ value }) => +value || undefined);
  return other ? [version, other] : [version];
}

function showWorkspace() {
  page.unlock.hidden = true;
  page.forget.hidden = !hasKey();
  if (!page.workspace.hidden) return;
  page.workspace.hidden = false;
  page.message.focus();
}

function askForKey() {
  say(page.problem, hasKey() ? "The server does not accept that key." : null);
  setKey("");
  page.workspace.hidden = page.forget.hidden = true;
  page.unlock.hidden = false;
  page.key.focus();
}

/** Whether the caller should show this failure: a newer request or the key form may take over. */
function isShown(error) {
  if (error.name === "AbortError") return false;
  if (!(error instanceof Refusal)) throw error;
  if (error.code !== "unauthorized") return true;
  if (page.unlock.hidden || hasKey()) askForKey();
  return false;
}

async function ask() {
  clearTimeout(typingTimer);
  asking.abort();
  const { signal } = (asking = new AbortController());
  const text = page.message.value;
  const versions = text.trim() ? chosenVersions() : [];
  page.hint.hidden = versions.length > 0;
  page.answers.hidden = !versions.length;
  page.answers.classList.toggle("pair", versions.length > 1);
  for (const card of cards.slice(versions.length)) card.node.hidden = true;
  // One at a time, so that neither latency includes a wait behind the other.
  for (const [index, version] of versions.entries()) {
    await answerIn(cards[index], { text, model: page.model.value, version }, signal);
  }
}

async function answerIn(card, body, signal) {
  const curl = asCurl("classify", body);
  card.awaitAnswer();
  try {
    const started = performance.now();
    const answer = await call("classify", { body, signal });
    const milliseconds = performance.now() - started;
    // Another version has been activated since the pickers were filled.
    if (!body.version && !described.has(answer.version)) loadLater();
    const threshold = described.get(answer.version)?.threshold;
    card.showAnswer({ answer, threshold, milliseconds, curl });
    if (card === cards[0]) page.spoken.textContent = answer.intents.join(", ") || "No intent";
    // Asked for apart, since explaining takes many times longer than the answer that is timed.
    const again = { ...body, version: answer.version, top_k: 1, explain: true };
    card.showExplanation(body.text, (await call("classify", { body: again, signal })).explanation);
  } catch (error) {
    const title = `${body.model}, ${body.version ? `version ${body.version}` : "active version"}`;
    if (isShown(error)) card.showProblem({ title, message: error.message, curl });
  }
}

page.message.oninput = () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(ask, TYPING_PAUSE_MS);
};
page.model.onchange = () => {
  page.version.value = page.compare.value = page.filter.value = "";
  load();
};
page.version.onchange = page.compare.onchange = load;
page.unlock.onsubmit = (event) => {
  event.preventDefault();
  setKey(page.key.value.trim());
  page.key.value = "";
  load();
};
page.forget.onclick = () => {
  setKey("");
  load();
};
// Coming back from a terminal is when there are new models and versions to show.
addEventListener("focus", () => page.unlock.hidden && load());
load();
