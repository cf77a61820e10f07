// Makes a part of the page look like a fresh copy of it, changing as little as it can. Replacing the
// part would lose the selection, the keyboard's place, what was typed and a click that has begun.

/**
 * An element that is marked data-keep is left as it is.
 * @param {Node} node
 * @param {Node} fresh
 */
export function mend(node, fresh) {
  if (node instanceof CharacterData) {
    mendText(node, fresh.nodeValue ?? "");
  } else if (node instanceof Element && fresh instanceof Element && !node.hasAttribute("data-keep")) {
    mendAttributes(node, fresh);
    mendChildren(node, fresh);
  }
}

/**
 * Replaces only the middle that differs, so that a selection around a figure stays.
 * @param {CharacterData} node
 * @param {string} text
 */
function mendText(node, text) {
  const old = node.data;
  if (old === text) return;
  const shortest = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < shortest && old[start] === text[start]) start++;
  while (start + end < shortest && old.at(-1 - end) === text.at(-1 - end)) end++;
  node.replaceData(start, old.length - start - end, text.slice(start, text.length - end));
}

/**
 * @param {Element} element
 * @param {Element} fresh
 */
function mendAttributes(element, fresh) {
  for (const name of element.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

/**
 * A child with an id or a data-key is found wherever it has moved. Any other must be in its old place.
 * @param {Element} parent
 * @param {Element} fresh
 */
function mendChildren(parent, fresh) {
  const wanted = new Set([...fresh.childNodes].map(keyOf));
  /** @type {Map<string | null, ChildNode>} */
  const keyed = new Map();
  for (const child of [...parent.childNodes].filter(keyOf)) {
    if (wanted.has(keyOf(child))) keyed.set(keyOf(child), child);
    else child.remove();
  }

  let next = parent.firstChild;
  const dropNext = () => {
    const dropped = next;
    next = next?.nextSibling ?? null;
    dropped?.remove();
  };
  for (const child of [...fresh.childNodes]) {
    const key = keyOf(child);
    const old = key ? keyed.get(key) : next && !keyOf(next) && next.nodeName === child.nodeName ? next : undefined;
    keyed.delete(key);
    // Moving an element takes its focus, so what has no key makes way for it.
    while (old && next && next !== old && !keyOf(next)) dropNext();
    if (old && old === next) next = old.nextSibling;
    else parent.insertBefore(old ?? child, next);
    if (old) mend(old, child);
  }
  while (next) dropNext();
}

/** @param {Node} node */
function keyOf(node) {
  const key = node instanceof Element && (node.id || node.getAttribute("data-key"));
  return key ? `${node.nodeName} ${key}` : null;
}
