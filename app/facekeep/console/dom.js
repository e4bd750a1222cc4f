// @ts-nocheck
// Builds elements. Strings only ever become text nodes, so no name can become markup.

export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name === "list") element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);
export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, text);
export const notice = (text) => h("p.notice", { role: "alert" }, text);
export const muted = (...text) => h("p.muted", {}, ...text);
export const count = (n, one, many = `${one}s`) => `${n.toLocaleString()} ${n === 1 ? one : many}`;
export const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const personHref = (name) => `#/people/${encodeURIComponent(name)}`;
export const shown = (name, displayName) => (displayName ? `${displayName} (${name})` : name);
/** @type {(name: string, displayName?: string | null) => HTMLElement} */
export const personLink = (name, displayName) => h("a", { href: personHref(name), dir: "auto" }, shown(name, displayName));

export function heading(title, subtitle, ...controls) {
  const text = h(".stack.tight", {}, h("h1", { dir: "auto" }, title), muted(subtitle));
  return h(".row.spread", {}, text, h(".row.bottom", {}, controls));
}

export function empty(title, ...text) {
  return h(".card.stack.empty", {}, h("h2", {}, title), muted(...text));
}

export function select(options, value, onchange = null) {
  const items = Object.entries(options).map(([key, label]) =>
    h("option", { value: key, selected: key === String(value) }, label));
  return h("select", { onchange }, items);
}

export function table(headings, rows) {
  const head = h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text)));
  const body = rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell))));
  return h(".scroll", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

export function toast(text) {
  const message = h("p", {}, text);
  document.querySelector("#toasts").append(message);
  setTimeout(() => message.remove(), 3000 + 40 * text.length);
}

/** A button that cannot be pressed again while its action runs, and reports its failure. */
export function button(label, action, style = "") {
  const element = h(`button${style}`, { type: "button" }, label);
  element.onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      toast(error.message);
    } finally {
      element.ariaBusy = null;
    }
  };
  return element;
}

/** Fills `element` with what `build` gives. If it is called again meanwhile, the later call wins. */
export async function load(element, build, text) {
  const turn = (element.turn = Symbol());
  fill(element, loading(text));
  let content;
  try {
    content = await build();
  } catch (error) {
    content = [notice(error.message), h(".row", {}, button("Try again", () => load(element, build, text)))];
  }
  if (element.turn === turn) fill(element, content);
}
