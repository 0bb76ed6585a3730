// Makes elements. Strings only ever become text nodes or attribute values, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const byId = (id) => document.getElementById(id);

const classes = (...names) => names.filter(Boolean).join(" ");

const note = (text) => html("p", { class: "note" }, text);

const indices = (count) => Array.from({ length: count }, (_, index) => index);

// Replaces an element's children. A control that had the focus gets it back by its id.
function redraw(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  element.replaceChildren();
  fill(element, {}, children);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

function menu(id, label, options, chosen, choose) {
  const change = (event) => choose(event.target.selectedIndex);
  const items = options.map((text) => html("option", {}, text));
  const element = html("select", { id, "aria-label": label, change }, items);
  element.selectedIndex = chosen;
  return element;
}

// Pictures are drawn at their true size, so that their labels stay readable on any screen.
const CHARACTER_WIDTH = 7.3;

const pictureWidth = () => Math.max(280, Math.min(byId("view").clientWidth, 1000));

// Lets the arrow keys move among some controls, of which Tab stops at just one.
function moveByArrows(event, controls, back, forth) {
  const at = controls.indexOf(event.target);
  const goals = { [back]: at - 1, [forth]: at + 1, Home: 0, End: controls.length - 1 };
  const next = at >= 0 && event.key in goals && controls.at(goals[event.key] % controls.length);
  if (!next) return;
  event.preventDefault();
  next.focus();
  next.click();
}

// Each entry is a class and what it means.
function legend(...entries) {
  const entry = ([style, meaning]) => html("span", {}, html("i", { class: style }), meaning);
  return html("div", { class: "legend" }, entries.filter(Boolean).map(entry));
}
