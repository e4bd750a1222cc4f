// Guards for the keyboard and the finger, on every page.

/** Scrolls what has the focus out from under the sticky photo, or the tray. */
function uncover() {
  const focused = document.activeElement;
  if (!focused?.closest("main")) return;
  for (const cover of document.querySelectorAll(".stage, #tray")) {
    if (cover.contains(focused) || getComputedStyle(cover).position !== "sticky") continue;
    const [own, over] = [focused, cover].map((one) => one.getBoundingClientRect());
    if (own.right <= over.left || own.left >= over.right) continue;
    if (own.bottom <= over.top || own.top >= over.bottom) continue;
    scrollBy(0, cover.id === "tray" ? own.bottom - over.top + 8 : own.top - over.bottom - 8);
  }
}

/**
 * The second half of a double tap lands on whatever the first has put there.
 * @param {MouseEvent} event
 */
function ignoreSecondTap(event) {
  if (event.detail < 2 || !(event.target instanceof Element)) return;
  if (!event.target.closest("button.danger, dialog button")) return;
  event.preventDefault();
  event.stopPropagation();
}

export function guardInput() {
  addEventListener("keydown", ({ key }) => key === "Tab" && requestAnimationFrame(uncover));
  addEventListener("click", ignoreSecondTap, { capture: true });
}
