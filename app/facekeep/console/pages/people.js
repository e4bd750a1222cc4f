// @ts-nocheck
import { refreshOnNewFaces } from "../components/add_photos.js";
import { ask } from "../components/dialogs.js";
import { button, count, empty, field, fill, h, heading, load, muted, shown } from "../lib/dom.js";
import { pagedGrid } from "../components/grid.js";
import { crop } from "../components/photos.js";

export async function peoplePage(view) {
  const { memory } = view, results = h(".stack"), found = h("span", { role: "status" });
  const search = h("input", { type: "search", placeholder: "Search by name", ariaLabel: "Search by name", value: view.filters.search ?? "", key: "search" });
  const nobody = () => search.value
    ? empty("No such name", "Try a shorter part of it.")
    : empty("Nobody is enrolled yet", "Add a person, enrol a face from ", h("a", { href: view.href("identify") }, "a photo"),
      ", or ", h("a", { href: view.href("import") }, "import a folder"), ".");
  const tile = ({ name, display_name, faces, cover_face_id }) =>
    h("a.tile", { href: view.href("people", name), key: `person ${name}` }, crop(view, cover_face_id),
      h(".stack.tight", {}, h("strong", { dir: "auto" }, shown(name, display_name)), h("span.muted.small", {}, faces ? count(faces, "face") : "Needs a photo")));
  function show() {
    const asked = (memory.search = search.value);
    view.filters = { search: asked };
    const counted = (n, more) => asked === memory.search && fill(found, asked && `. ${more ? "Over " : ""}${count(n, "match", "matches")}`);
    return load(results, () => pagedGrid(view, { path: "people", query: { search: asked }, tile, none: nobody(), counted }));
  }
  let timer;
  search.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(show, 150);
  };
  refreshOnNewFaces(view);
  const [{ people, faces }] = await Promise.all([view.api.unscoped.get(`galleries/${view.gallery}`), show()]);
  return [
    heading("People", [`${count(people, "person", "people")}, ${count(faces, "face")}`, found],
      search, button("Add a person", () => addPerson(view), ".primary")),
    results,
  ];
}

async function addPerson(view) {
  const name = h("input", { required: true, maxLength: 200, dir: "auto" }), shownAs = h("input", { maxLength: 200, dir: "auto" });
  const person = await ask(view, {
    title: "Add a person", action: "Add",
    body: [field("Name", name), field("Display name (optional)", shownAs),
      muted("The name must be theirs alone, and may be an employee number. You add their photos next.")],
    submit: () => view.api.call("POST", "people", { json: { name: name.value, display_name: shownAs.value, existing: view.api.existing } }),
  });
  if (person && !view.left.aborted) location.hash = view.href("people", person.name);
}
