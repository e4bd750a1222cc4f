// All that a page may know. It is fixed when the page is drawn, and its actions keep it.
import { Client } from "./client.js";
import { h, shown } from "./dom.js";
import { pageLeft } from "./history.js";
import { BACKENDS } from "./messages.js";

/** @import { Account } from "./client.js" */

/**
 * Names travel after the #, which no server sees.
 * @param {string} gallery
 * @param {string} page
 * @param {string} [name]
 */
export const address = (gallery, page, name) =>
  `#/${page}${name ? `/${encodeURIComponent(name)}` : ""}?gallery=${gallery}`;

export function whereabouts() {
  const [path, query] = location.hash.split("?");
  const [, page, name = ""] = path.split("/");
  return {
    page,
    name: decodeURIComponent(name.replace(/%(?![0-9a-f]{2})/gi, "%25")),
    gallery: new URLSearchParams(query).get("gallery"),
  };
}

export class View {
  /**
   * @param {Account} account
   * @param {string} gallery
   * @param {any} memory Outlasts Back and `refresh`.
   * @param {AbortSignal} signal Aborts when this drawing of the page is replaced.
   */
  constructor(account, gallery, memory, signal) {
    this.api = new Client(account, gallery);
    this.me = account.me;
    this.manages = account.me.role !== "identify";
    this.gallery = gallery;
    this.memory = memory;
    this.signal = signal;
    this.left = pageLeft();
  }

  /** The same key and gallery, for asking over whichever page is open now. */
  get here() {
    return new View(this.api.account, this.gallery, {}, pageLeft());
  }

  /**
   * For a part of the page that may go before the rest, and its dialogs with it.
   * @param {AbortSignal} gone
   */
  part(gone) {
    const part = new View(this.api.account, this.gallery, this.memory, this.signal);
    part.left = AbortSignal.any([this.left, gone]);
    return part;
  }

  /** The backends that are on, as options. */
  get backends() {
    return Object.fromEntries(this.me.backends.map((name) => [name, BACKENDS[name]]));
  }

  /** The page's filters, which the address holds so that they outlast a reload. */
  get filters() {
    const { gallery: _, ...rest } = Object.fromEntries(
      new URLSearchParams(location.hash.split("?")[1]),
    );
    return rest;
  }

  /** @param {Record<string, string>} filters */
  set filters(filters) {
    if (this.left.aborted) return;
    const given = Object.entries(filters).filter(([, value]) => value);
    const query = new URLSearchParams([["gallery", this.gallery], ...given]);
    history.replaceState(history.state, "", `${location.hash.split("?")[0] || "#/"}?${query}`);
  }

  /** Draws the page again where it stands, unless the user has left it. */
  refresh = () => {
    if (!this.left.aborted) dispatchEvent(new Event("refresh"));
  };

  /**
   * @param {string} page
   * @param {string} [name]
   */
  href(page, name) {
    return address(this.gallery, page, name);
  }

  /**
   * Goes elsewhere in place of this page, whose subject has gone or has a new name.
   * @param {string} page
   * @param {string} [name]
   */
  replace(page, name) {
    if (location.hash === this.href(page, name)) this.refresh();
    else if (!this.left.aborted) location.replace(this.href(page, name));
  }

  /**
   * @param {string} name
   * @param {string | null} [displayName]
   * @returns {HTMLElement}
   */
  personLink(name, displayName) {
    const properties = { href: this.href("people", name), dir: "auto", key: `person ${name}` };
    return h("a", properties, shown(name, displayName));
  }
}
