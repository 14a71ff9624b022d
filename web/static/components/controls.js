// Buttons and fields.
import { h, set } from "../lib/dom.js";
import { icon } from "./icons.js";

/** `kind` is "primary", "quiet" or "danger". */
export function button(text, onclick, { icon: name, kind = "plain", ...attributes } = {}) {
  return h(`button.button.${kind}`, { type: "button", onclick, ...attributes }, name && icon(name), text);
}

export function iconButton(name, text, onclick, attributes = {}) {
  return h(
    "button.icon-button",
    { type: "button", "aria-label": text, title: text, onclick, ...attributes },
    icon(name),
  );
}

export function linkButton(text, href, { icon: name, kind = "plain", ...attributes } = {}) {
  return h(`a.button.${kind}`, { href, ...attributes }, name && icon(name), text);
}

export function field(text, control, hint) {
  return h("div.field", h("label", h("span", text), control), hint && h("p.hint", hint));
}

/** `options` holds pairs of a value and its text. */
export function select(options, attributes) {
  return h(
    "select",
    attributes,
    options.map(([value, text]) => h("option", { value }, text)),
  );
}

/** Buttons of which one is pressed. Each choice is `{ value, text, icon }`. */
export function segments(name, choices, chosen, onChoose) {
  const buttons = choices.map((choice) =>
    h(
      "button",
      { type: "button", onclick: () => onChoose(show(choice.value)) },
      choice.icon && icon(choice.icon),
      h("span", choice.text),
    ),
  );
  function show(value) {
    buttons.forEach((each, at) => set(each, { "aria-pressed": choices[at].value === value }));
    return value;
  }
  show(chosen);
  return { element: h("div.segments", { role: "group", "aria-label": name }, buttons), show };
}

export function heading(title, about, ...actions) {
  return h("header.heading", h("div", h("h1", title), about && h("p.muted", about)), h("div.row", actions));
}
