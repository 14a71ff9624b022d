// All that was read of a person, whatever was searched for.
import { fill, h } from "../lib/dom.js";
import { label, percent } from "../lib/words.js";

const WORTH_SAYING = 0.2;
const CLEAR_SHADE = 0.5;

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
  const unseen = names.filter((name) => !description[name]).map((name) => label(name).toLowerCase());
  const row = (name) => [h("dt", label(name)), h("dd", values(description[name], shades[name]))];
  return [
    h("dl", names.filter((name) => description[name]).map(row)),
    unseen.length > 0 && h("p.muted", `Not seen: ${unseen.join(", ")}.`),
  ];
}

function values(probabilities, shades) {
  const ranked = (given) => Object.entries(given ?? {}).sort(([, a], [, b]) => b - a);
  const [first, ...others] = ranked(probabilities).filter(([, probability]) => probability !== null);
  // As with the colour of a bag that is not there.
  if (first[1] < WORTH_SAYING) return h("span.muted", "None likely");
  const shade = ranked(shades).find(([, probability]) => probability >= CLEAR_SHADE);
  // "No 70%" says all that "yes 30%" would add.
  const rivals = "yes" in probabilities ? [] : others.filter(([, probability]) => probability >= WORTH_SAYING);
  const said = [first, ...rivals, ...(shade ? [shade] : [])];
  return said.map(([value, probability]) => h("span", `${label(value)} `, h("span.muted", percent(probability))));
}
