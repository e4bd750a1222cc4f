// The header's choice of gallery. Arrow keys only look through the list: Enter or Open goes there.
import { button, select } from "../lib/dom.js";

/**
 * @param {string[]} names
 * @param {string} current
 * @param {(name: string) => void} go
 */
export function galleryChoice(names, current, go) {
  let byKey = false;
  function open() {
    const { value } = choice;
    choice.value = current; // as the links are, until the header is drawn again
    opener.hidden = true;
    if (value !== current) go(value);
  }
  const opener = Object.assign(button("Open", open), { hidden: true });
  const choice = select(Object.fromEntries(names.map((name) => [name, name])), current, () => {
    if (byKey) opener.hidden = choice.value === current;
    else open();
  });
  choice.ariaLabel = choice.title = "Gallery";
  /** @param {KeyboardEvent} event */
  choice.onkeydown = (event) => {
    if (event.key === "Enter" && !opener.hidden) {
      event.preventDefault();
      return open();
    }
    byKey = true;
    setTimeout(() => {
      byKey = false;
    });
  };
  return [choice, opener];
}
