// Things that the page has to say: notes, problems, empty states and passing messages.
import { h } from "../lib/dom.js";
import { button, iconButton } from "./controls.js";
import { icon } from "./icons.js";

const TOAST_MS = 6000;
const MOST_TOASTS = 3;

export function note(...content) {
  return h("div.note", icon("info"), h("div", content));
}

export function warning(...content) {
  return h("div.note.warning", icon("warning"), h("div", content));
}

export function problem(error, retry) {
  const again = retry && !["invalid", "refused", "not_found"].includes(error.code);
  return h(
    "div.note.problem",
    { role: "alert" },
    icon("warning"),
    h("div", error.message),
    again && button("Try again", retry),
  );
}

export function empty(iconName, title, advice, ...actions) {
  return h("div.empty", icon(iconName), h("h2", title), h("p.muted", advice), h("div.row", actions));
}

export function toasts() {
  const element = h("div.toasts", { role: "status", popover: "manual" });

  /** Gives its element. An action has its `text`, and an `href` or `onclick`. */
  function show(text, { isProblem = false, action = null, picture = null } = {}) {
    const toast = h(
      isProblem ? "div.toast.problem" : "div.toast",
      picture ? h("img", { src: picture, alt: "" }) : icon(isProblem ? "warning" : "check"),
      h("span", text),
      action &&
        (action.href
          ? h("a", { href: action.href }, action.text)
          : button(action.text, action.onclick, { kind: "link" })),
      iconButton("close", "Dismiss", null),
    );
    toast.addEventListener("click", (event) => event.target.closest("a, button") && toast.remove());
    element.append(toast);
    if (element.children.length > MOST_TOASTS) element.firstChild.remove();
    // Only what lies inside the topmost dialog can be seen and pressed.
    const host = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
    if (host !== document.body) host.addEventListener("close", () => moveTo(document.body), { once: true });
    moveTo(host);
    setTimeout(() => toast.remove(), isProblem || action?.onclick ? 2 * TOAST_MS : TOAST_MS);
    return toast;
  }

  function moveTo(host) {
    host.append(element);
    element.showPopover();
  }

  return { element, show };
}
