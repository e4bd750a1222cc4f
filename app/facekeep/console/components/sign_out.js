// Signing out, which stops the work that is under way.
import { confirmLoss } from "./dialogs.js";
import { tasksRunning } from "./tray.js";

/** @param {import("../lib/view.js").View} view */
export async function confirmSignOut(view) {
  const text = "Photos are still being sent, or wait for you to decide. Signing out drops them.";
  if (tasksRunning() && !(await confirmLoss(view, "Sign out?", text, "Sign out", () => {}))) return;
  view.api.account.end();
}
