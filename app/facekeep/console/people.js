// @ts-nocheck
import { api } from "./api.js";
import { button, count, empty, h, heading, load, personHref, shown } from "./dom.js";
import { crop } from "./photos.js";

/** A grid that fetches its next page as its end comes into view. */
export async function pagedGrid(path, query, tile, ifEmpty, style = "") {
  const grid = h(`.grid${style}`);
  let cursor = null;
  const nearEnd = new IntersectionObserver(([end]) => end.isIntersecting && more.click(), { rootMargin: "600px" });
  const more = button("Show more", next);
  async function next() {
    const page = await api("GET", path, { query: { ...query, limit: 60, cursor } });
    grid.append(...page.items.map(tile));
    cursor = page.next_cursor;
    more.hidden = !cursor;
    nearEnd.disconnect();
    if (cursor) nearEnd.observe(more);
  }
  await next();
  return grid.children.length ? [grid, more] : ifEmpty;
}

export function peoplePage() {
  const results = h(".stack");
  const search = h("input", { type: "search", placeholder: "Search by name", ariaLabel: "Search by name" });
  const nobody = () => search.value
    ? empty("No such name", "Try a shorter part of it.")
    : empty("Nobody is enrolled yet", "Enrol a face from ", h("a", { href: "#/identify" }, "a photo"),
      ", or ", h("a", { href: "#/import" }, "import a folder"), ".");
  const tile = ({ name, display_name, faces, cover_face_id }) => h("a.tile", { href: personHref(name) }, crop(cover_face_id),
    h(".stack.tight", {}, h("strong", { dir: "auto" }, shown(name, display_name)), h("span.muted.small", {}, count(faces, "face"))));
  const show = () => load(results, () => pagedGrid("people", { search: search.value }, tile, nobody()));
  let timer;
  search.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(show, 150);
  };
  show();
  return [heading("People", "Everyone in this gallery.", search), results];
}
