// @ts-nocheck
import { api } from "./api.js";
import { button, field, fill, h, muted, notice } from "./dom.js";

/**
 * Shows a modal form, and resolves to the result of `submit`, or to null if it is dismissed.
 * A failure is shown in place. Without `action` there is only a Close button.
 */
export function ask({ title, body, action, danger, submit }) {
  return new Promise((resolve) => {
    let result = null;
    const fault = h("div", { hidden: true });
    const confirm = action && h(`button.primary${danger ? ".danger" : ""}`, {}, action);
    const cancel = button(action ? "Cancel" : "Close", () => dialog.close());
    const form = h("form.stack", {}, h("h2", {}, title), body, fault, h(".row.end", {}, cancel, confirm));
    const dialog = h("dialog", { ariaLabel: title }, form);
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (!confirm || confirm.ariaBusy) return;
      confirm.ariaBusy = "true";
      try {
        result = (await submit()) ?? true;
        dialog.close();
      } catch (error) {
        fill(fault, notice(error.message)).hidden = false;
      }
      confirm.ariaBusy = null;
    };
    dialog.onclose = () => {
      dialog.remove();
      resolve(result);
    };
    document.body.append(dialog);
    dialog.showModal();
  });
}

export const confirmLoss = (title, text, action, submit) =>
  ask({ title, body: h("p", {}, text), action, danger: true, submit });

/** Asks for a person's name, suggesting those already enrolled. */
export function askName({ title, text, value = "", action, danger, submit }) {
  const suggestions = h("datalist", { id: "names" });
  const input = h("input", { required: true, maxLength: 200, value, list: "names", autocomplete: "off", dir: "auto" });
  input.oninput = async () => {
    const search = input.value;
    const { items } = await api("GET", "people", { query: { search, limit: 8 } }).catch(() => ({ items: [] }));
    if (search === input.value) fill(suggestions, items.map(({ name, display_name }) => h("option", { value: name }, display_name)));
  };
  const body = [text && muted(text), field("Name", input), suggestions];
  return ask({ title, body, action, danger, submit: () => submit(input.value) });
}
