// Building the page. Strings always become text nodes, so users' text is never read as markup.

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/** Show `text` in `node`, or hide the node if there is none. */
export function say(node, text) {
  node.textContent = text ?? "";
  node.hidden = !text;
}

/** Offer [value, label] pairs, and keep the current choice if it is still among them. */
export function offer(select, choices, fallback = choices[0]?.[0]) {
  const offered = [...select.options].map((option) => [option.value, option.textContent]);
  // Rebuilding a list closes it under the pointer.
  if (JSON.stringify(offered) === JSON.stringify(choices)) return;
  const kept = choices.some(([value]) => value === select.value) ? select.value : fallback;
  select.replaceChildren(...choices.map(([value, label]) => new Option(label, value)));
  select.value = kept;
}

export function percent(share) {
  return share == null ? "–" : `${(100 * share).toFixed(1)}%`;
}

/** An object's pairs, largest first. JavaScript reorders keys such as "404" when it parses JSON. */
export function ranked(numbers) {
  return Object.entries(numbers).sort((a, b) => b[1] - a[1]);
}
