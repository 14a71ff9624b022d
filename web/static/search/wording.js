// Turns the server's reading of a search back into words, so that a change by form or chip rewrites the search box.
import { hours } from "../lib/words.js";

const isDenial = (words) => /^(no|not|without) /.test(words);

/** Lists of terms, phrases and movements. Every list must hold, and one holds when any of its members does. */
export function clausesOf(reading) {
  const phrases = reading.phrases.map((phrase) => ({
    ...phrase,
    words: `${phrase.negated ? "without" : "with"} "${phrase.text}"`,
  }));
  const clauses = new Map();
  for (const member of [...reading.terms, ...phrases, ...reading.movement]) {
    const key = member.group ?? member;
    clauses.set(key, [...(clauses.get(key) ?? []), member]);
  }
  // A clause that is changed is a new list, and so loses the one word that meant it.
  return [...clauses].map(([group, clause]) => Object.assign(clause, { words: reading.groups[group] }));
}

export function wordsOf(clause) {
  return clause.words ?? clause.map((member) => member.words).join(" or ");
}

export function placeAndHours({ cameras, zones, weekly }) {
  const parts = [
    cameras?.join(", ") ?? "all cameras",
    zones.length && `in ${zones.join(" or ")}`,
    weekly && hours(weekly),
  ];
  return parts.filter(Boolean);
}

/** The text of a search, with the parts that are given replaced. */
export function reword(reading, { clauses, time = reading.words.time, place = reading.words.place }) {
  // Denials go last, because one reaches over a list that follows it: "no hat, beard or glasses".
  const ordered = clauses?.map(wordsOf).toSorted((a, b) => isDenial(a) - isDenial(b));
  const description = ordered?.join(", ") ?? reading.words.description;
  return [description, place, time].filter(Boolean).join(", ");
}

export function isValue(term, attribute, value) {
  return (
    term.words === value.phrase || (term.attribute === attribute.name && term.value === value.name && !term.negated)
  );
}

/** Several values of one attribute become alternatives. Opposites replace each other. */
export function toggleValue(clauses, attribute, value) {
  const without = (isGone) =>
    clauses
      .map((clause) => (clause.some(isGone) ? clause.filter((term) => !isGone(term)) : clause))
      .filter((clause) => clause.length);
  if (clauses.flat().some((term) => isValue(term, attribute, value)))
    return without((term) => isValue(term, attribute, value));
  const term = { attribute: attribute.name, value: value.name, words: value.phrase };
  const said = clauses.flat().filter((other) => other.attribute === attribute.name);
  if (attribute.values.length <= 2 || [term, ...said].some((each) => isDenial(each.words))) {
    return [...without((other) => said.includes(other)), [term]];
  }
  const isChoice = (other) => attribute.values.some((each) => isValue(other, attribute, each));
  const own = clauses.find((clause) => clause.every(isChoice));
  return own ? clauses.map((clause) => (clause === own ? [...own, term] : clause)) : [...clauses, [term]];
}

/** Gives the chosen colours of an attribute a shade, or takes it away. */
export function toggleShade(clauses, attribute, shade) {
  const isSet = clauses.flat().some((term) => term.attribute === attribute.name && term.shade === shade);
  const shaded = (term) => {
    const value = attribute.values.find((each) => isValue(term, attribute, each));
    return value ? { ...term, words: isSet ? value.phrase : `${shade} ${value.phrase}` } : term;
  };
  return clauses.map((clause) => (clause.some((term) => shaded(term) !== term) ? clause.map(shaded) : clause));
}
