// Builds and updates elements. A string only ever becomes a text node or an attribute's value.

/** @import { Attributes, Child, Tone } from "./types.js" */

/** @type {(element: Element, attributes: Attributes, children: Child[]) => Element} */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => Element} */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => Element} */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(tone: Tone, text: string) => Element} */
export const badge = (tone, text) => html("span", { class: `badge ${tone}` }, text);

/** @type {(pairs: [string, Child][], className?: string) => Element} */
export const facts = (pairs, className = "") =>
  html("dl", { class: `facts ${className}` },
    ...pairs.map(([name, value]) => value && html("div", {}, html("dt", {}, name), html("dd", {}, value))));

/** @type {(headings: (string | false)[], rows: Element[]) => Element} */
export const table = (headings, rows) =>
  html("div", { class: "card" }, html("table", {},
    html("thead", {}, html("tr", {}, ...headings.map((text) => text && html("th", { scope: "col" }, text)))),
    html("tbody", {}, ...rows)));

/** @type {(node: Node) => string} */
const identity = (node) => `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;

/** @type {(node: Node) => boolean} */
const isHeld = (node) =>
  node instanceof Element && node.hasAttribute("data-hold") &&
  (node.contains(document.activeElement) || getSelection()?.type === "Range" && Boolean(getSelection()?.containsNode(node, true)));

/**
 * Gives parent these children, but keeps the nodes that it already has, and with them focus,
 * selection and open details. Nodes match by tag and data-key. One with data-hold stays while it is in use.
 * @param {Node} parent
 * @param {(Node | false | undefined)[]} children
 */
export function update(parent, children) {
  const spare = [...parent.childNodes];
  const pairs = children.flatMap((wanted) => {
    if (!wanted) return [];
    const index = spare.findIndex((node) => identity(node) === identity(wanted));
    return [{ wanted, kept: index < 0 ? undefined : spare.splice(index, 1)[0] }];
  });
  for (const node of spare) {
    if (!isHeld(node)) node.remove();
  }
  let next = parent.firstChild;
  for (const { wanted, kept } of pairs) {
    while (next && spare.includes(next) && kept) next = next.nextSibling;
    if (kept && kept === next) next = next.nextSibling;
    else parent.insertBefore(kept ?? wanted, next);
    if (kept) copy(wanted, kept);
  }
}

/** @type {(from: Node, to: Node) => void} */
function copy(from, to) {
  if (!(from instanceof Element && to instanceof Element)) {
    if (to.nodeValue !== from.nodeValue) to.nodeValue = from.nodeValue;
    return;
  }
  for (const name of to.getAttributeNames()) {
    if (name !== "open" && !from.hasAttribute(name)) to.removeAttribute(name);
  }
  for (const { name, value } of from.attributes) {
    if (to.getAttribute(name) !== value) to.setAttribute(name, value);
  }
  update(to, [...from.childNodes]);
}
