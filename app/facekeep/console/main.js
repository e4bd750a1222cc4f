// @ts-nocheck
// Signing in, the header, and the choice of page. Names travel after the #, which no server sees.

import { adminPage } from "./admin.js";
import { refresh, session, signOut, unscoped } from "./api.js";
import { button, field, fill, h, load, muted, notice, select } from "./dom.js";
import { healthPage } from "./health.js";
import { identifyPage } from "./identify.js";
import { importPage } from "./import.js";
import { peoplePage } from "./people.js";
import { personPage } from "./person.js";
import { strangersPage } from "./strangers.js";

const ROLES = ["identify", "manage", "admin"];
const PAGES = {
  identify: { title: "Identify", role: "identify", draw: identifyPage },
  people: { title: "People", role: "manage", draw: (signal, name) => (name ? personPage(signal, name) : peoplePage()) },
  strangers: { title: "Strangers", role: "manage", draw: strangersPage },
  import: { title: "Import", role: "manage", draw: importPage },
  health: { title: "Health", role: "manage", draw: healthPage },
  admin: { title: "Admin", role: "admin", draw: adminPage },
};
const header = document.querySelector("header"), main = document.querySelector("main");
const brand = () => h(".brand", {}, h("img", { src: "console/icon.svg", alt: "" }), "Facekeep");
let leaving = new AbortController();

function signIn() {
  const key = h("input", { type: "password", required: true, autocomplete: "off" }), fault = h("div", { hidden: true });
  const onsubmit = async (event) => {
    event.preventDefault();
    session.key = key.value.trim();
    try {
      session.me = await unscoped("GET", "me");
      refresh();
    } catch (error) {
      sessionStorage.clear();
      fill(fault, notice(error.message)).hidden = false;
    }
  };
  requestAnimationFrame(() => key.focus());
  return h("form.card.stack.sign-in", { onsubmit }, brand(), h("h1", {}, "Sign in"),
    muted("Facekeep's start-up banner says where its key is. ", h("code", {}, "facekeep keys admin"), " also prints it."),
    field("API key", key), fault, h("button.primary", {}, "Sign in"));
}

async function galleryChoice() {
  const { role, galleries } = session.me;
  const names = role === "admin"
    ? ["default", ...(await unscoped("GET", "galleries")).items.map(({ name }) => name)]
    : galleries;
  if (!names.includes(session.gallery)) session.gallery = names[0];
  const choice = select(Object.fromEntries(names.map((name) => [name, name])), session.gallery, () => {
    session.gallery = choice.value;
    if (location.hash.startsWith("#/people/")) location.hash = "#/people";
    else refresh();
  });
  choice.ariaLabel = choice.title = "Gallery";
  return choice;
}

async function draw(signal) {
  if (session.key && !session.me) {
    session.me = await unscoped("GET", "me").catch((error) => {
      if (error.code !== "unauthorized") throw error;
    });
  }
  if (!session.me) {
    fill(header);
    return signIn();
  }
  const allowed = Object.keys(PAGES).filter((name) => ROLES.indexOf(PAGES[name].role) <= ROLES.indexOf(session.me.role));
  const [, asked, rest = ""] = location.hash.split("/");
  const page = allowed.includes(asked) ? asked : "identify";
  const links = allowed.map((name) => h("a", { href: `#/${name}`, ariaCurrent: name === page ? "page" : null }, PAGES[name].title));
  const choice = await galleryChoice();
  if (signal.aborted) return null;
  fill(header, brand(), h("nav", {}, links), h(".row", {}, choice, button("Sign out", signOut)));
  document.title = `${PAGES[page].title} · Facekeep`;
  main.focus({ preventScroll: true });
  return h(".stack", {}, await PAGES[page].draw(signal, decodeURIComponent(rest)));
}

addEventListener("hashchange", () => {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  load(main, () => draw(signal));
});
refresh();
