// A grid that fetches its next page as its end comes into view.
import { button, h } from "../lib/dom.js";

const PAGE = 60;
const MOST = 1000; // the API's limit

/**
 * It comes back as long as it was, so that Back can return to the same place in it.
 * @param {import("../lib/view.js").View} view
 * @param {object} list
 * @param {string} list.path
 * @param {Record<string, unknown>} [list.query]
 * @param {(item: any) => HTMLElement} list.tile
 * @param {HTMLElement} list.none
 * @param {string} [list.style]
 * @param {(count: number, more: boolean) => void} [list.counted]
 */
export async function pagedGrid(view, { path, query, tile, none, style = ".grid", counted }) {
  const grid = h(style);
  const list = JSON.stringify([path, query]);
  const before = view.memory.grid?.list === list ? view.memory.grid.length : 0;
  const extent = { list, length: before };
  view.memory.grid = extent;
  /** @type {string | null} */
  let cursor = null;
  const more = button("Show more", () => next(PAGE));
  const nearEnd = new IntersectionObserver(([end]) => end.isIntersecting && more.click(), {
    rootMargin: "600px",
  });

  /** @param {number} limit */
  async function next(limit) {
    const page = await view.api.get(path, { ...query, limit, cursor });
    grid.append(...page.items.map(tile));
    extent.length = Math.max(extent.length, grid.children.length);
    cursor = page.next_cursor;
    more.hidden = !cursor;
    counted?.(grid.children.length, Boolean(cursor));
    nearEnd.disconnect();
    if (cursor) nearEnd.observe(more);
  }

  do await next(Math.min(MOST, Math.max(PAGE, before - grid.children.length)));
  while (cursor && grid.children.length < before);
  return grid.children.length ? [grid, more] : none;
}

/**
 * Cards for a list that is all at hand, a screenful at a time.
 * @template T
 * @param {import("../lib/view.js").View} view
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} card
 */
export function showMore({ memory }, items, card) {
  const cards = h(".groups");
  const more = button("Show more", () => extend(cards.children.length + PAGE));
  /** @param {number} length */
  function extend(length) {
    cards.append(...items.slice(cards.children.length, length).map(card));
    memory.groups = length;
    more.hidden = length >= items.length;
  }
  extend(memory.groups ?? PAGE);
  return h(".stack", {}, cards, more);
}
