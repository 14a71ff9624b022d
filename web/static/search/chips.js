// How the search was understood, piece by piece. Each piece can be taken out.
import { chip as removable } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, distance, hours } from "../lib/words.js";
import { circleOf } from "./state.js";
import { withTime } from "./when.js";
import { withPlace } from "./where.js";
import { clausesOf, reword, wordsOf } from "./wording.js";

const NAMED_CAMERAS = 3;

/** The name of a drawn box holds an @, and there is no picture of it. */
function exampleOf(like) {
  if (like.includes("@")) return [icon("edit"), "dressed as in the box"];
  return [h("img", { src: path`api/sightings/${like}/thumbnail`, alt: "" }), "dressed like this"];
}

export function chips({ clock, vocabulary }, reading, state, edit) {
  const chip = (mark, text, removal) => removable(mark, text, () => edit(removal, { refocus: true }));

  function clauseChip(clause) {
    const words = wordsOf(clause);
    const without = (typed) => ({
      q: reword(typed, { clauses: clausesOf(typed).filter((each) => wordsOf(each) !== words) }),
    });
    const swatches = clause.map((term) => {
      const values = vocabulary.attributes.find(({ name }) => name === term.attribute)?.values;
      const swatch = !term.negated && values?.find(({ name }) => name === term.value)?.swatch;
      return swatch && h("span.swatch", { css: { "--swatch": swatch } });
    });
    return chip(clause[0].moves ? icon("movement") : swatches, words, without);
  }

  const { since, until, weekly, cameras, zones } = reading;
  const { like, recording } = state;
  const circle = circleOf(state);
  const time = [(since || until) && clock.span(since, until), weekly && hours(weekly)].filter(Boolean).join(", ");
  const names =
    cameras?.length && cameras.length <= NAMED_CAMERAS ? cameras.join(", ") : count(cameras?.length ?? 0, "camera");
  const withoutZones = (typed) => withPlace({ camera: typed.cameras ?? [], circle: state.circle, zone: [] })(typed);
  return [
    like && chip(...exampleOf(like), () => ({ like: "" })),
    clausesOf(reading).map(clauseChip),
    cameras && chip(icon("pin"), circle ? `within ${distance(circle.radius_m)}: ${names}` : names, withPlace({})),
    zones.length > 0 && chip(icon("pin"), `in ${zones.join(" or ")}`, withoutZones),
    recording.length > 0 && chip(icon("play"), "chosen recordings", () => ({ recording: [] })),
    time && chip(icon("clock"), time, withTime()),
  ];
}
