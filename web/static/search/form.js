// The description as a form, built from the plugins' schemas.
import { fill, h, set } from "../lib/dom.js";
import { attributeLabel, label } from "../lib/words.js";
import { clausesOf, isValue, reword, toggleShade, toggleValue } from "./wording.js";

const PARTS = {
  torso: "Top",
  legs: "Bottom",
  more: "More clothing",
  person: "Person and bags",
  head: "Head",
  face: "Face",
  scene: "Scene",
};
/** In the open parts, these would push the time and the place far off the screen. */
const MORE = ["upper_print", "upper_kind", "safety_vest", "vest_color", "dress", "jeans", "shoe_color", "shoe_kind"];
const OPEN = ["torso", "legs"];
const LABELS = {
  upper_color: "Colour",
  lower_color: "Colour",
  upper_pattern: "Pattern",
  lower_kind: "Kind",
};

/** A folding part of the side panel. Its badge counts what is chosen inside. */
export function fold(title, isOpen, ...content) {
  const badge = h("span.badge", { hidden: true });
  const element = h("details.fold", { open: isOpen }, h("summary", title, badge), h("div.stack", content));
  return { element, count: (chosen) => fill(set(badge, { hidden: !chosen }), chosen) };
}

export function descriptionForm({ vocabulary }, edit) {
  const painters = [];
  const change = (changer) => () =>
    edit((reading) => ({ q: reword(reading, { clauses: changer(clausesOf(reading)) }) }));

  function choice(attribute, value) {
    const attributes = { type: "button", "aria-label": value.phrase, "aria-pressed": false };
    const element = value.swatch
      ? h("button.swatch", { ...attributes, title: value.phrase, css: { "--swatch": value.swatch } })
      : h("button.choice", attributes, label(value.name));
    painters.push((terms) => set(element, { "aria-pressed": terms.some((term) => isValue(term, attribute, value)) }));
    return set(element, { onclick: change((clauses) => toggleValue(clauses, attribute, value)) });
  }

  function shade(attribute, name) {
    const onclick = change((clauses) => toggleShade(clauses, attribute, name));
    const element = h("button.choice.small", { type: "button", disabled: true, onclick }, label(name));
    painters.push((terms) => {
      const chosen = terms.filter((term) => attribute.values.some((value) => isValue(term, attribute, value)));
      set(element, { disabled: !chosen.length, "aria-pressed": chosen.some((term) => term.shade === name) });
    });
    return element;
  }

  function row(attribute) {
    const name = LABELS[attribute.name] ?? attributeLabel(attribute.name);
    return h(
      attribute.values.length <= 2 ? "div.attribute.short" : "div.attribute",
      { role: "group", "aria-label": attributeLabel(attribute.name) },
      h(
        "div.name",
        h("span", name),
        attribute.shades.map((each) => shade(attribute, each)),
      ),
      h(
        "div.choices",
        attribute.values.map((value) => choice(attribute, value)),
      ),
    );
  }

  const folds = Object.entries(PARTS).map(([part, title]) => {
    const attributes = vocabulary.attributes.filter((each) => (MORE.includes(each.name) ? "more" : each.part) === part);
    const { element, count } = fold(title, OPEN.includes(part), attributes.map(row));
    painters.push((terms) =>
      count(terms.filter((term) => attributes.some(({ name }) => name === term.attribute)).length),
    );
    return attributes.length > 0 && element;
  });
  return { element: h("div", folds), show: (reading) => painters.forEach((paint) => paint(reading?.terms ?? [])) };
}
