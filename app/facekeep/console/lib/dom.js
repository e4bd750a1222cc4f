// @ts-nocheck
// Builds elements. Strings only ever become text nodes, so no name can become markup.

export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name === "list") element.setAttribute(name, value);
    else if (name === "key") element.dataset.key = value;  // focus comes back to the same key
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
export const brand = () => h(".brand", {}, h("img", { src: "console/icon.svg", alt: "" }), "Facekeep");
export const shown = (name, displayName) => (displayName ? `${displayName} (${name})` : name);
export const keyed = (key, element) => ((element.dataset.key = key), element);

/** A radio button or a checkbox, with its title and what it means. */
export const option = (input, title, meaning = "") =>
  h("label.option", {}, input, h("span.stack.tight", {}, h("span", {}, title), meaning && h("span.muted.small", {}, meaning)));

export const figure = (caption, ...pictures) =>
  h("figure.stack.tight", {}, h("figcaption.muted.small", { dir: "auto" }, caption), h(".row", {}, pictures));

export const section = (title, action, ...content) =>
  h("section.card.stack", {}, h(".row.spread", {}, h("h2", {}, title), action), ...content);

export function heading(title, subtitle, ...controls) {
  const text = h(".stack.tight", {}, h("h1", { dir: "auto" }, title), muted(subtitle));
  return h(".row.spread", {}, text, h(".row.bottom", {}, controls));
}

export function empty(title, ...text) {
  return h(".card.stack.empty", {}, h("h2", {}, title), muted(...text));
}

/** @type {(options: object, value: unknown, onchange?: (() => unknown) | null) => any} */
export function select(options, value, onchange = null) {
  const items = Object.entries(options).map(([key, label]) =>
    h("option", { value: key, selected: key === String(value) }, label));
  return h("select", { onchange }, items);
}

export function table(headings, rows) {
  const head = h("tr", {}, headings.map((text) => (text ? h("th", { scope: "col" }, text) : h("td"))));
  const body = rows.map((cells) => h("tr", {}, cells.map((cell, column) => {
    const element = h("td", {}, h("span", {}, cell));
    element.dataset.heading = headings[column];  // shown in the cell where the screen is narrow
    return element;
  })));
  return h(".table", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

export async function download(response, name) {
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A button that cannot be pressed again while its action runs, and reports its failure. */
export function button(label, action, style = "") {
  const element = h(`button${style}`, { type: "button", key: label }, label);
  element.onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      dispatchEvent(new CustomEvent("failure", { detail: `${label}: ${error.message}` }));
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
