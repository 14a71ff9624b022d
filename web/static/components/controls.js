// Buttons and fields.
import { h, set } from "../lib/dom.js";
import { icon } from "./icons.js";

/** `kind` is "primary", "quiet", "link", "danger" or "skip", which shows only while it has the focus. */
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

/** What is `ticked` but no longer among the names stays on offer, so that saving cannot drop it unasked. */
export function checkboxes(title, names, { ticked = [], hint = null } = {}) {
  const boxes = [...new Set([...names, ...ticked])].map((value) =>
    h("input", { type: "checkbox", value, checked: ticked.includes(value) }),
  );
  const labelled = (box) => h("label.check", box, box.value, !names.includes(box.value) && " (gone)");
  const element = h(
    "fieldset",
    h("legend", title),
    h("div.row.checks", boxes.map(labelled)),
    hint && h("p.hint", hint),
  );
  const now = () => boxes.filter((box) => box.checked).map((box) => box.value);
  // In the order given, so that a list that is left alone comes back equal.
  const inOrder = () => [...new Set([...ticked.filter((name) => now().includes(name)), ...now()])];
  return { element: boxes.length ? element : null, ticked: inOrder };
}

export function chip(mark, text, onRemove) {
  return h("li.chip", mark, h("span", text), iconButton("close", `Remove ${text}`, onRemove));
}

export function table(name, titles, body) {
  const head = h(
    "thead",
    h(
      "tr",
      titles.map((title) => h("th", title)),
    ),
  );
  return h("div.card.scroller", { tabindex: 0, role: "group", "aria-label": name }, h("table", head, body));
}

export function tableRow(...contents) {
  return h(
    "tr",
    contents.map((content) => h("td", content)),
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
