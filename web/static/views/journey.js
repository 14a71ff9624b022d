// One person's journey: its steps on a timeline, on the map and in a list, where each can be confirmed or rejected.
import { collect } from "../components/collect.js";
import { button, heading } from "../components/controls.js";
import { cropButton } from "../components/crop.js";
import { CameraMap } from "../components/map.js";
import { note, warning } from "../components/notices.js";
import { openViewer } from "../components/viewer.js";
import { timeline } from "../follow/timeline.js";
import { link } from "../lib/address.js";
import { path } from "../lib/api.js";
import { fill, h, inTurn, refill } from "../lib/dom.js";
import { count, duration, secondsOf, sightingName } from "../lib/words.js";
import { gapsInWords } from "../search/histogram.js";

const LINKS = {
  start: "Followed from here",
  confirmed: "Confirmed",
  path: "Goes on from another step, in like clothing",
  clothing: "Dressed alike",
};
const FURTHER_AT_ONCE = 6;
const CAUTION =
  "Steps are matched by clothing, time and place, never by the face. People who dress alike can be mixed up.";

export async function journeyView(app, parameters, signal) {
  const { api, clock } = app;
  const id = parameters.get("id");
  const route = path`sightings/${id}/journey`;
  const map = new CameraMap(app.vocabulary.map);
  const [content, news] = [h("div.stack"), h("p.unseen", { role: "status" })];
  const whenFree = inTurn();
  const mayChange = app.can("operator");
  let journey = await api.get(route, {}, signal);
  let alike = [];

  const weighed = () => [...journey.results, ...journey.possible, ...journey.rejected];
  const further = () => alike.filter((other) => !weighed().some((step) => step.id === other.id));
  const everyone = () => [...weighed(), ...further()];

  /** A poor view may be too unlike the rest to be offered, and only a step that is offered can be confirmed. */
  async function lookFurther() {
    const { since, until } = journey;
    const limit = everyone().length + FURTHER_AT_ONCE;
    const { results } = await api.send("POST", "search", { like: id, since, until, limit }, signal);
    // Their marks are those of that search, and not of this journey.
    alike = results.map((result) => ({ ...result, mark: null, matches: [], resemblance: null }));
    show();
    if (results.length < limit) app.toast("Those are all the sightings of that day.");
  }

  function open(first) {
    const results = everyone();
    const onMark = async (step, right) => {
      await decide(step, right);
      step.mark = right;
    };
    openViewer(app, first, {
      results: () => results,
      search: () => ({ like: id }),
      addressOf: (step) => link("journey", { id, open: step?.id }),
      onMark: mayChange ? onMark : null,
    });
  }

  function decide(step, right) {
    return whenFree(async () => {
      const before = journey.results.map((each) => each.id);
      await api.send("PUT", route + path`/${step.id}`, { right }, signal);
      journey = await api.get(route, {}, signal);
      // The viewer may have marked one, and the journey now holds it.
      for (const other of alike) other.mark = null;
      show();
      const others = journey.results.filter((each) => each.id !== step.id);
      const came = others.filter((each) => !before.includes(each.id)).length;
      const went = before.filter((each) => each !== step.id).length - (others.length - came);
      fill(news, `The journey has ${count(journey.results.length, "step")}.`);
      const changes = [came && `added ${count(came, "other step")}`, went && `took out ${count(went, "other step")}`];
      if (came || went) app.toast(`That ${changes.filter(Boolean).join(" and ")}.`);
    });
  }

  function row(step) {
    const at = journey.results.indexOf(step);
    const name = sightingName(clock, step);
    const seconds = secondsOf(step);
    const choice = (right, text, icon) =>
      button(text, () => decide(step, step.mark === right ? null : right), {
        icon,
        "aria-pressed": step.mark === right,
        "aria-label": `${text}: ${name}`,
        "data-key": `${text} ${step.id}`,
      });
    return h(
      "li.card.step",
      { "data-id": step.id, "data-link": step.link },
      cropButton(name, step, () => open(step), { "data-key": step.id }),
      h(
        "div",
        h("h3", at >= 0 && `${at + 1}. `, step.camera),
        h("p", step.start_is_guess && "About ", clock.moment(step.start), seconds >= 1 && ` · ${duration(seconds)}`),
        at >= 0 && h("p.muted", [pauseBefore(journey.results, at), LINKS[step.link]].filter(Boolean).join(" · ")),
      ),
      mayChange &&
        step.link !== "start" &&
        h("div.row", choice(true, "Same person", "check"), choice(false, "Someone else", "close")),
    );
  }

  function section(title, about, steps) {
    return (
      steps.length > 0 &&
      h("section.stack", h("h2", title), about && h("p.muted", about), h("ol.stack", steps.map(row)))
    );
  }

  function places(steps) {
    const placed = steps.filter((step) => step.place);
    if (!placed.length) return h("p.hint", "Give the cameras a location to see journeys on the map.");
    const pins = [...Map.groupBy(placed, (step) => step.place.join()).values()].map((there) => ({
      name: `${there.map((step) => steps.indexOf(step) + 1).join(", ")}: ${there[0].camera}`,
      location: there[0].place,
      isChosen: there.some((step) => step.link === "start"),
      onChoose: () => open(there[0]),
    }));
    map.show({ pins, route: placed.map((step) => step.place) });
    const unplaced = steps.length - placed.length;
    return [
      map.element,
      unplaced > 0 && h("p.hint", `The map leaves out ${count(unplaced, "step")} with no location.`),
    ];
  }

  function show() {
    const { results, possible, rejected, notes, coverage, since, until } = journey;
    const cameras = new Set(results.map((step) => step.camera)).size;
    const add = () => collect(app, results, { like: id });
    const gaps = gapsInWords(app, coverage);
    refill(
      content,
      heading(
        "Journey",
        `${count(results.length, "step")} on ${count(cameras, "camera")}, looked for ${clock.span(since, until)}`,
        mayChange && button("Add journey to case", add, { icon: "cases", kind: "primary", "data-key": "case" }),
      ),
      results.length === 1 && note("No other sighting is clearly this person."),
      notes.map((text) => note(text)),
      timeline(app, results, open),
      h(
        "div.columns",
        h(
          "div.stack",
          section("Steps", mayChange && "Each step that you confirm or reject refines the rest.", results),
          section("Possibly the same person", "These are not in the journey until someone confirms them.", possible),
          section("Others of that day", "The most alike come first. Most are probably other people.", further()),
          h("div", button("Look further", lookFurther, { icon: "alike", "data-key": "further" })),
          section("Rejected", null, rejected),
        ),
        h(
          "aside.stack",
          { "aria-label": "Map and limits" },
          places(results),
          h("p.hint", CAUTION),
          gaps && warning(gaps),
        ),
      ),
    );
  }

  show();
  const named = everyone().find((step) => step.id === parameters.get("open"));
  return { element: h("div.page.journey", content, news), onShown: () => named && open(named) };
}

function pauseBefore(steps, at) {
  const lastSeen = Math.max(...steps.slice(0, at).map(({ end }) => Date.parse(end)));
  const seconds = (Date.parse(steps[at].start) - lastSeen) / 1000;
  return at > 0 && (seconds < 0 ? "At the same time" : `${duration(seconds)} later`);
}
