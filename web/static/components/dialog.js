// Modal dialogs. The browser traps the focus, closes them on Esc and gives the focus back.
import { fill, h } from "../lib/dom.js";
import { button, iconButton } from "./controls.js";
import { problem } from "./notices.js";

export function showDialog(dialog) {
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * `submit` takes the fields by name. If it throws, the dialog stays and says why. Promises its result, if any.
 * One whose content changes by itself is `large`, and of one size, so that its buttons stay under the pointer.
 */
export function formDialog({ title, action, kind = "primary", large = false, submit }, ...content) {
  const trouble = h("div");
  const send = button(action, null, { kind, type: "submit" });
  let result;

  async function onsubmit(event) {
    event.preventDefault();
    send.disabled = true;
    try {
      result = (await submit(Object.fromEntries(new FormData(event.target)))) ?? true;
      dialog.close();
    } catch (error) {
      fill(trouble, problem(error));
      send.disabled = false;
      send.focus();
      trouble.scrollIntoView({ block: "center" });
    }
  }

  const close = () => dialog.close();
  const dialog = h(
    large ? "dialog.sheet.large" : "dialog.sheet",
    { "aria-label": title },
    h(
      "form",
      { onsubmit },
      h("header", h("h2", title), iconButton("close", "Close", close)),
      h("div.stack", content, trouble),
      h("footer", button("Cancel", close, { kind: "quiet" }), send),
    ),
  );
  showDialog(dialog);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(result)));
}

/** Promises true when it is closed. */
export function plainDialog(title, content) {
  const close = iconButton("close", "Close", () => dialog.close());
  const dialog = h("dialog.sheet", { "aria-label": title }, h("header", h("h2", title), close), content);
  showDialog(dialog);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(true)));
}

export function confirmRemoval(title, consequence, submit, action = "Remove") {
  return formDialog({ title, action, kind: "danger", submit }, h("p", consequence));
}
