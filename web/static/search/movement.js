// How people moved, as choices that rewrite the search box. Each zone and line brings its own.
import { h, refill } from "../lib/dom.js";
import { fold } from "./form.js";
import { clausesOf, reword } from "./wording.js";

/** Each choice is the reading's kind, its words and its label. Those of one row exclude each other. */
const ROWS = {
  Direction: [
    ["left", "moving left", "Left"],
    ["right", "moving right", "Right"],
    ["towards", "moving towards the camera", "Towards"],
    ["away", "moving away from the camera", "Away"],
  ],
  Pace: [
    ["running", "running", "Running"],
    ["standing", "standing", "Standing"],
    ["loitering", "loitering", "Loitering"],
  ],
  Company: [
    ["alone", "alone", "Alone"],
    ["group", "in a group", "In a group"],
  ],
};
const ofZone = (name) => [
  ["entering", `entering the ${name}`, "Entering"],
  ["leaving", `leaving the ${name}`, "Leaving"],
];
const ofLine = (name) => [
  ["crossing_in", `crossing the ${name} inward`, "Inward"],
  ["crossing_out", `crossing the ${name} outward`, "Outward"],
  ["crossing", `crossing the ${name}`, "Either way"],
];

export function movementPanel(_, edit) {
  const rows = h("div.stack");
  const { element, count } = fold("Movement", false, rows);

  function row(title, choices, place, reading) {
    const says = (kinds) => (clause) =>
      clause[0].moves?.some((move) => kinds.includes(move.kind) && !move.negated && (!place || move.place === place));
    const toggle = (kind, words) => (typed) => {
      const clauses = clausesOf(typed);
      const others = clauses.filter((clause) => !says(choices.map(([each]) => each))(clause));
      return { q: reword(typed, { clauses: clauses.some(says([kind])) ? others : [...others, [{ words }]] }) };
    };
    const choice = ([kind, words, text]) =>
      h(
        "button.choice",
        {
          type: "button",
          "aria-pressed": Boolean(reading) && clausesOf(reading).some(says([kind])),
          "data-key": words,
          onclick: () => edit(toggle(kind, words)),
        },
        text,
      );
    const name = h("div.name", h("span", title));
    return h("div.attribute", { role: "group", "aria-label": title }, name, h("div.choices", choices.map(choice)));
  }

  function show(cameras, reading) {
    const searched = cameras.filter(({ name }) => reading?.cameras?.includes(name) ?? true);
    const drawn = (kind) => [...new Set(searched.flatMap((camera) => Object.keys(camera[kind])))];
    refill(
      rows,
      Object.entries(ROWS).map(([title, choices]) => row(title, choices, null, reading)),
      drawn("zones").map((name) => row(`Zone ${name}`, ofZone(name), name, reading)),
      drawn("lines").map((name) => row(`Line ${name}`, ofLine(name), name, reading)),
    );
    count(reading?.movement.length);
  }

  return { element, show };
}
