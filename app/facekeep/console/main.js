// @ts-nocheck
// The header, and the choice of page.

import { adminPage } from "./pages/admin.js";
import { alertsPage } from "./pages/alerts.js";
import { attendancePage } from "./pages/attendance.js";
import { checkInPage } from "./pages/check_in.js";
import { camerasPage } from "./pages/cameras.js";
import { Client } from "./lib/client.js";
import { dialogsDone } from "./components/dialogs.js";
import { brand, button, empty, fill, h, loading, notice } from "./lib/dom.js";
import { guardInput } from "./lib/focus.js";
import { galleryChoice } from "./components/gallery_choice.js";
import { overviewPage } from "./pages/overview.js";
import { healthPage } from "./pages/health.js";
import { identifyPage } from "./pages/identify.js";
import { importPage } from "./pages/import.js";
import { peoplePage } from "./pages/people.js";
import { personPage } from "./pages/person.js";
import { sightingsPage } from "./pages/sightings.js";
import { confirmSignOut } from "./components/sign_out.js";
import { signInForm, signedIn } from "./components/session.js";
import { strangersPage } from "./pages/strangers.js";
import { clearTray } from "./components/tray.js";
import { View, address, whereabouts } from "./lib/view.js";
import { currentEntry, forgetEntries, leave, resume, suspend } from "./lib/history.js";

const ROLES = ["identify", "manage", "admin"];
const PAGES = {
  overview: { title: "Overview", role: "manage", draw: overviewPage },
  identify: { title: "Identify", role: "identify", draw: identifyPage },
  people: { title: "People", role: "manage", draw: (view, name) => (name ? personPage(view, name) : peoplePage(view)) },
  cameras: { title: "Cameras", role: "manage", draw: camerasPage },
  alerts: { title: "Alerts", role: "admin", draw: alertsPage },
  sightings: { title: "Sightings", role: "manage", draw: sightingsPage },
  attendance: { title: "Attendance", role: "manage", draw: attendancePage },
  "check-in": { title: "Check-in", role: "identify", draw: checkInPage },
  strangers: { title: "Strangers", role: "manage", draw: strangersPage },
  import: { title: "Import", role: "manage", draw: importPage },
  health: { title: "Health", role: "manage", draw: healthPage },
  admin: { title: "Admin", role: "admin", draw: adminPage },
};
const header = document.querySelector("header"), main = document.querySelector("main");
let drawing = new AbortController();

async function galleriesOf(account) {
  const api = new Client(account, null);
  if (account.me.role !== "admin") return (await api.get("me")).galleries;
  return [...new Set(["default", ...(await api.get("galleries")).items.map(({ name }) => name)])];
}

function drawHeader(view, allowed, page, galleries) {
  const links = allowed.map((name) => h("a", { href: view.href(name), ariaCurrent: name === page ? "page" : null }, PAGES[name].title));
  const names = [...new Set([...galleries, view.gallery])];
  const choice = galleryChoice(names, view.gallery, (name) => (location.hash = address(name, page)));
  fill(header, brand(), h("nav", {}, links), h(".row.account", {}, choice, button("Sign out", () => confirmSignOut(view))));
  document.title = `${PAGES[page].title} · Facekeep`;
}

async function build(entry, signal) {
  const account = await signedIn();
  if (!account) {
    fill(header);
    return signInForm();
  }
  const galleries = await galleriesOf(account);
  if (signal.aborted) return null;
  const allowed = Object.keys(PAGES).filter((name) => ROLES.indexOf(PAGES[name].role) <= ROLES.indexOf(account.me.role));
  const asked = whereabouts(), page = allowed.includes(asked.page) ? asked.page : allowed[0];
  const missing = asked.gallery && !galleries.includes(asked.gallery);
  const gallery = asked.gallery && !(missing && page === "admin") ? asked.gallery : galleries[0];
  const view = new View(account, gallery, entry.memory, signal);
  drawHeader(view, allowed, page, galleries);
  if (!galleries.includes(gallery)) {
    return empty(`There is no gallery ${gallery} for this key`, "It may have been erased. ",
      h("a", { href: address(galleries[0], page) }, `Open ${galleries[0]}`), ".");
  }
  return h(".stack", {}, await PAGES[page].draw(view, asked.name));
}

/** What is on screen stays until its successor is complete, but can no longer be used. */
async function draw({ blank }) {
  drawing.abort();
  const { signal } = (drawing = new AbortController());
  suspend();
  main.inert = true;
  await dialogsDone();
  if (signal.aborted) return;
  if (blank) fill(main, loading());
  const entry = currentEntry();
  const content = await build(entry, signal).catch((error) => {
    // Nobody is there to press the button.
    if (whereabouts().page === "check-in") setTimeout(() => signal.aborted || draw({ blank: false }), 2000);
    return h(".stack", {}, notice(error.message), h(".row", {}, button("Try again", () => draw({ blank: true }))));
  });
  if (signal.aborted) return;
  fill(main, content).inert = false;
  resume(entry, main);
}

function arrive() {
  leave();
  draw({ blank: true });
}

guardInput();
addEventListener("hashchange", arrive);
addEventListener("refresh", () => draw({ blank: false }));
addEventListener("account", () => {
  forgetEntries();
  clearTray();
  if (!sessionStorage.getItem("key")) history.replaceState(null, "", location.pathname);
  arrive();
});
arrive();
