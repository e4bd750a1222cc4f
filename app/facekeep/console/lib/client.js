// The public API. A client is tied to one key and one gallery, so work that holds it cannot stray.
import { shown } from "./dom.js";
import { explain } from "./messages.js";

/**
 * @typedef {object} Options
 * @property {Record<string, unknown>} [query]
 * @property {Record<string, unknown>} [json]
 * @property {Record<string, unknown>} [form] A list is sent as a repeated field.
 * @property {AbortSignal} [signal]
 *
 * @typedef {object} Account
 * @property {string} key
 * @property {AbortSignal} ended Aborts on signing out.
 * @property {(reason?: string) => void} end
 * @property {{ id: string, role: string, galleries: string[], backends: string[] }} me
 */

/** A failure in words for the user. `problem` has the API's facts. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {any} [problem]
   */
  constructor(message, problem = {}) {
    super(message);
    this.problem = problem;
    /** @type {string | undefined} */
    this.code = problem.code;
  }
}

/** @param {Record<string, unknown>} fields */
const given = (fields) => Object.entries(fields).filter(([, value]) => value != null);

/** @param {Options} options */
function bodyOf({ json, form }) {
  if (json) return new Blob([JSON.stringify(json)], { type: "application/json" });
  if (!form) return null;
  const body = new FormData();
  for (const [name, value] of given(form)) {
    for (const part of [value].flat()) body.append(name, part instanceof Blob ? part : `${part}`);
  }
  return body;
}

export class Client {
  /**
   * @param {Account} account
   * @param {string | null} gallery Null for calls that belong to none.
   */
  constructor(account, gallery) {
    this.account = account;
    this.gallery = gallery;
  }

  get unscoped() {
    return new Client(this.account, null);
  }

  /** For calls that would make the gallery again if it had been erased. That ends other keys. */
  get existing() {
    return this.account.me.role === "admin" && this.gallery !== "default" ? "gallery" : undefined;
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {Options} [options]
   */
  async request(method, path, options = {}) {
    const { key, me, ended, end } = this.account;
    if (ended.aborted) throw new Failure("You have been signed out.", { code: "unauthorized" });
    const fields = given({ gallery: this.gallery, ...options.query });
    const query = new URLSearchParams(fields.map(([name, value]) => [name, `${value}`]));
    const response = await fetch(`${path}?${query}`, {
      method,
      headers: { Authorization: `Bearer ${key}` },
      body: bodyOf(options),
      signal: options.signal,
    }).catch(() => {
      throw new Failure("Facekeep cannot be reached. Check that it is running.");
    });
    if (response.ok) return response;
    const fromProxy = { detail: `The server answered ${response.status}.` };
    const problem = { ...fromProxy, ...(await response.json().catch(() => ({}))) };
    if (response.status === 401) {
      end("You were signed out: your key has been revoked, or its gallery has been erased.");
    }
    throw new Failure(explain(problem, me.role), problem);
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {Options} [options]
   * @returns {Promise<any>}
   */
  async call(method, path, options) {
    const response = await this.request(method, path, options);
    return response.status === 204 ? null : response.json();
  }

  /**
   * @param {string} path
   * @param {Options["query"]} [query]
   */
  get(path, query) {
    return this.call("GET", path, { query });
  }

  /**
   * Resolves to the person, or to null if nobody has that name.
   * @param {string} name
   */
  async findPerson(name) {
    if (!name.trim()) throw new Failure("Type a name.");
    return this.get(personPath(name.trim())).catch((error) => {
      if (error.code === "not_found") return null;
      throw error;
    });
  }

  /**
   * As `findPerson`, for what a user has typed. That may be a display name, or both as shown.
   * @param {string} text
   */
  async meant(text) {
    const named = await this.findPerson(text);
    if (named) return named;
    /** @type {{ items: { name: string, display_name: string | null }[] }} */
    const { items } = await this.get("people", { search: text.replace(/[()]/g, " "), limit: 200 });
    const { compare } = new Intl.Collator([], { sensitivity: "accent" });
    const found = items.filter(
      ({ name, display_name }) =>
        display_name &&
        [display_name, shown(name, display_name)].some((one) => !compare(one, text.trim())),
    );
    if (found.length < 2) return found[0] ?? null;
    const names = found.map(({ name }) => name).join("; ");
    throw new Failure(`Several people are shown as ${text}. Type one of their names: ${names}.`);
  }

  /**
   * The name of whoever is `meant`, or else the text as it is.
   * @param {string} text
   * @returns {Promise<string>}
   */
  async nameOf(text) {
    return (await this.meant(text))?.name ?? text.trim();
  }
}

/** @param {string} name */
export const personPath = (name) => `people/${encodeURIComponent(name)}`;
