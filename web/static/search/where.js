// The place of a search: cameras by area, and on the map.
import { button } from "../components/controls.js";
import { CameraMap } from "../components/map.js";
import { h, refill } from "../lib/dom.js";
import { fold } from "./form.js";
import { circleOf } from "./state.js";
import { reword } from "./wording.js";

/** A change for `edit`, which replaces the search's place. Zones stay unless they are given. */
export function withPlace({ camera = [], circle = "", zone }) {
  return (reading) => ({ q: reword(reading, { place: "" }), camera, circle, zone: zone ?? reading.zones });
}

export function wherePanel({ vocabulary }, edit) {
  const list = h("div.places");
  const map = new CameraMap(vocabulary.map);
  const searchHere = () => {
    const { center, radius_m } = map.circle;
    edit(withPlace({ circle: [...center, radius_m].join() }));
  };
  const mapping = h(
    "div.stack",
    { hidden: true },
    map.element,
    button("Search this part of the map", searchHere, { icon: "pin" }),
  );
  const { element, count } = fold("Where", true, list, mapping);

  /** All of these cameras on, or if they are on already, off. */
  const toggle = (names) => () =>
    edit((reading) => {
      const chosen = reading.cameras ?? [];
      const isOn = names.every((name) => chosen.includes(name));
      const camera = isOn ? chosen.filter((name) => !names.includes(name)) : [...new Set([...chosen, ...names])];
      return withPlace({ camera })(reading);
    });

  function show(cameras, reading, state, results) {
    const chosen = reading?.cameras ?? [];
    const choice = (selector, text, names) => {
      const isOn = names.every((name) => chosen.includes(name));
      return h(
        selector,
        { type: "button", "aria-pressed": isOn, "data-key": `${selector} ${text}`, onclick: toggle(names) },
        text,
      );
    };
    const areas = [...new Set(cameras.map((camera) => camera.area))].sort((a, b) => !a - !b || a.localeCompare(b));
    const groups = areas.map((area) => {
      const names = cameras.filter((camera) => camera.area === area).map((camera) => camera.name);
      const title = area ? choice("button.area", area, names) : areas.length > 1 && h("span.area", "No area");
      return h(
        "div",
        title,
        h(
          "div.choices",
          names.map((name) => choice("button.choice", name, [name])),
        ),
      );
    });
    refill(list, groups.length ? groups : h("p.hint", "There are no cameras yet."));

    const pins = cameras
      .filter((camera) => camera.location)
      .map(({ name, location }) => ({ name, location, isChosen: chosen.includes(name), onChoose: toggle([name]) }));
    const dots = results.map((result) => result.location).filter(Boolean);
    const circle = circleOf(state);
    mapping.hidden = !(pins.length || dots.length || circle);
    map.show({ pins, dots, circle });
    count(chosen.length);
  }

  return { element, show };
}
