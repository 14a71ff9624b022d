// All that was read of a person, whatever was searched for.
import { fill, h } from "../lib/dom.js";
import { attributeLabel, label, percent } from "../lib/words.js";

const WORTH_SAYING = 0.2;
const CLEAR_SHADE = 0.5;
const CLEAR_NO = 0.8;

/** Gives a function that shows a sighting. It keeps to one element, which so stays open from one to the next. */
export function fullDescription() {
  const body = h("div");
  const element = h("details.description", h("summary", "Full description"), body);
  return (sighting) => {
    fill(body, sighting && listed(sighting));
    return element;
  };
}

function listed({ description, shades }) {
  const names = Object.keys(description);
  const unseen = names.filter((name) => !description[name]);
  const absent = names.filter((name) => description[name]?.no >= CLEAR_NO);
  // The colour of a bag that is not there has no likely value.
  const isTelling = (name) => Math.max(...Object.values(description[name] ?? {})) >= WORTH_SAYING;
  const row = (name) => [h("dt", attributeLabel(name)), h("dd", values(description[name], shades[name]))];
  const inOneLine = (title, some) =>
    some.length > 0 && h("p.muted", `${title}: ${some.map(attributeLabel).join(", ").toLowerCase()}.`);
  return [
    h("dl", names.filter((name) => isTelling(name) && !absent.includes(name)).map(row)),
    inOneLine("Unlikely", absent),
    inOneLine("Not seen", unseen),
  ];
}

function values(probabilities, shades) {
  const ranked = (given) => Object.entries(given ?? {}).sort(([, a], [, b]) => b - a);
  const [first, ...others] = ranked(probabilities).filter(([, probability]) => probability !== null);
  const shade = ranked(shades).find(([, probability]) => probability >= CLEAR_SHADE);
  // "No 70%" says all that "yes 30%" would add.
  const rivals = "yes" in probabilities ? [] : others.filter(([, probability]) => probability >= WORTH_SAYING);
  const said = [first, ...rivals, ...(shade ? [shade] : [])];
  return said.map(([value, probability]) => h("span", `${label(value)} `, h("span.muted", percent(probability))));
}
