// @ts-nocheck
// The public API. The key travels in a header, and is kept only as long as the tab.

export const session = {
  me: null,
  get key() { return sessionStorage.getItem("key"); },
  set key(value) { sessionStorage.setItem("key", value); },
  get gallery() { return sessionStorage.getItem("gallery"); },
  set gallery(value) { sessionStorage.setItem("gallery", value); },
  get manages() { return this.me.role !== "identify"; },
};

export const BACKENDS = { sface: "SFace", arcface: "ArcFace", facenet: "FaceNet", rsc: "Mesh warp, RSC" };

/** The backends that are on, as options. */
export const backendsOn = () => Object.fromEntries(session.me.backends.map((name) => [name, BACKENDS[name]]));

/** Draws the current page again. */
export const refresh = () => dispatchEvent(new Event("hashchange"));

export function signOut() {
  sessionStorage.clear();
  session.me = null;
  refresh();
}

export async function request(method, path, { query = {}, json, form, gallery = session.gallery } = {}) {
  const given = (fields) => Object.entries(fields).filter(([, value]) => value != null);
  const headers = { Authorization: `Bearer ${session.key}` };
  let body;
  if (json) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(json);
  } else if (form) {
    body = new FormData();
    for (const [name, value] of given(form)) {
      for (const part of [value].flat()) body.append(name, part);
    }
  }
  const url = `${path}?${new URLSearchParams(given({ gallery, ...query }))}`;
  const response = await fetch(url, { method, headers, body }).catch(() => {
    throw new Error("Facekeep cannot be reached. Check that it is running.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  if (response.status === 401 && session.me) signOut();
  throw Object.assign(new Error(problem.detail.replaceAll("`", "")), { code: problem.code, problem });
}

/**
 * A call within the chosen gallery.
 * @param {string} method
 * @param {string} path
 * @param {object} [options]
 */
export async function api(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? null : response.json();
}

/** A call that belongs to no gallery. */
export const unscoped = (method, path, json) => api(method, path, { json, gallery: null });

export const personPath = (name) => `people/${encodeURIComponent(name)}`;
