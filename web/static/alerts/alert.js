// One alert: its row in the inbox, and its part of the viewer.
import { button, iconButton, segments } from "../components/controls.js";
import { crop } from "../components/crop.js";
import { link } from "../lib/address.js";
import { media, path } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { count, percent } from "../lib/words.js";

export const STATES = [
  { value: "new", text: "New" },
  { value: "seen", text: "Seen" },
  { value: "false", text: "False" },
];
const MOST_HELD = 24;

/** A false alert would teach a watch that is hidden from this user. */
const mayTeach = (alert) => alert.watch !== null;

function heldInWords({ repeats, silenced }) {
  const again = repeats > 0 && `Back in view ${count(repeats, "time")}`;
  return [again, silenced > 0 && `Has held back ${count(silenced, "sighting")}`].filter(Boolean).join(" · ");
}

/** `show` paints the alert, which is changed in place. Those who may not mark get no controls. */
export function alertRow({ can, clock }, alert, { onOpen, onMark, onTick }) {
  const { sighting } = alert;
  const name = `${alert.watch ?? "Another watch"}, ${sighting.camera}, ${clock.moment(alert.at)}`;
  const isMove = (match) => match.attribute === "movement";
  const evidence = sighting.matches.filter((match) => (isMove(match) ? match.probability : match.probability !== null));
  const brief = (match) => (isMove(match) ? match.words : `${match.words} ${percent(match.probability)}`);
  const [pill, held] = [h("span"), h("span.muted")];
  const opener = h(
    "button.open",
    { type: "button", onclick: onOpen },
    crop(media(alert.picture)),
    h(
      "span.about",
      h("span.row", h("strong", alert.watch ?? "Another watch"), pill),
      h("span", sighting.camera, h("time.muted", { datetime: alert.at }, ` · ${clock.moment(alert.at)}`)),
      h("span.muted", evidence.map(brief).join(" · ")),
      held,
    ),
  );
  const tick = can("operator") && h("input", { type: "checkbox", "aria-label": `Select ${name}`, onclick: onTick });
  const toggle = (iconName, text, state, otherwise) =>
    iconButton(iconName, text, () => onMark(alert.state === state ? otherwise : state), { "data-state": state });
  const marks = [
    tick && toggle("check", "Seen", "seen", "new"),
    tick && mayTeach(alert) && toggle("ban", "False", "false", "seen"),
  ].filter(Boolean);
  const element = h("li.alert", tick && h("label.select", tick), opener, tick && h("div.marks", marks));

  function show() {
    set(element, { "data-state": alert.state });
    fill(
      pill,
      alert.state === "new" && h("span.pill.accent", "New"),
      alert.state === "false" && h("span.pill", "False"),
    );
    fill(held, heldInWords(alert));
    for (const mark of marks) set(mark, { "aria-pressed": mark.dataset.state === alert.state });
  }

  function takeTab(isStop) {
    for (const control of element.querySelectorAll("button, input")) control.tabIndex = isStop ? 0 : -1;
  }

  show();
  takeTab(false);
  return { alert, element, opener, tick, show, takeTab };
}

/** For the viewer. `show` paints it again. */
export function alertPanel({ api, can, clock }, alert, onMark) {
  const choices = STATES.filter(({ value }) => value !== "false" || mayTeach(alert));
  const states = segments("State of the alert", choices, alert.state, (state) => onMark(state).finally(show));
  const [taught, held] = [h("p.hint"), h("div.stack")];

  async function listHeld() {
    const { results } = await api.get(path`alerts/${alert.id}/held`);
    const tile = ({ id, camera, start, thumbnail }) =>
      h("a", { href: link("search", { camera, open: id }) }, crop(media(thumbnail), clock.moment(start)));
    fill(held, h("p.muted", heldInWords(alert)), h("div.strip", results.slice(0, MOST_HELD).map(tile)));
    held.querySelector("a")?.focus();
  }

  function show() {
    states.show(alert.state);
    fill(taught, alert.state === "false" && "A recent false alert teaches its watch. Choose Seen to undo that.");
    if (!held.querySelector("a"))
      fill(held, heldInWords(alert) && button(heldInWords(alert), listHeld, { kind: "link" }));
  }

  show();
  const element = h(
    "section.stack.verdicts",
    h("p", alert.sentence),
    can("operator") && [states.element, taught],
    held,
  );
  return { element, show };
}
