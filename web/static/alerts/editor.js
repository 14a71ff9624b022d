// Makes or changes a watch, and tries it on past footage while it is being written.
import { checkboxes, chip, field, select } from "../components/controls.js";
import { crop } from "../components/crop.js";
import { formDialog } from "../components/dialog.js";
import { icon } from "../components/icons.js";
import { note, warning } from "../components/notices.js";
import { link } from "../lib/address.js";
import { media, path } from "../lib/api.js";
import { fill, h, latest, pause } from "../lib/dom.js";
import { editing } from "../lib/edits.js";
import { count, distance, duration, hours, sightingName } from "../lib/words.js";
import { termInWords } from "../search/state.js";
import { clausesOf, placeAndHours, wordsOf } from "../search/wording.js";

const SENSITIVITIES = [
  ["low", "Clear matches only"],
  ["normal", "Likely matches"],
  ["high", "Doubtful matches too"],
];
const EXAMPLES = 12;
const VISIT_S = 60;
const BLANK = "Describe someone, or type “anyone” to be alerted to everybody.";

/** `watch` is a saved one, or just `{ query }` for a new one. Promises whether it was saved. */
export async function editWatch(app, watch) {
  const { api } = app;
  const given = typeof watch.query === "string" ? { q: watch.query } : watch.query;
  const [{ cameras }, { targets }] = await Promise.all([api.get("cameras"), api.get("targets")]);
  const present = cameras.filter((camera) => !camera.removed);
  const onCameras = checkboxes(
    "Only on these cameras",
    present.map(({ name }) => name),
    { ticked: given.camera },
  );
  const inZones = checkboxes(
    "Only in these zones",
    present.flatMap(({ zones }) => Object.keys(zones)),
    {
      ticked: [...(given.zone ?? []), ...(watch.zones ?? [])],
    },
  );
  const notify = checkboxes(
    "Also notify",
    targets.map(({ name }) => name),
    { ticked: watch.notify },
  );
  const others = otherOptions(given, () => {
    inputs.q.focus();
    tryOut();
  });
  const schedule = watch.schedule?.weekdays ? hours(watch.schedule) : (watch.schedule ?? "");
  const seconds = (value) => h("input", { type: "number", min: 0, step: "any", required: true, value });
  const inputs = {
    name: h("input", {
      required: true,
      maxlength: 200,
      autofocus: true,
      value: watch.name ?? given.q?.slice(0, 200),
      disabled: Boolean(watch.name),
    }),
    q: h("input", { value: given.q, placeholder: "red jacket entering the lobby" }),
    sensitivity: select(SENSITIVITIES, { value: watch.sensitivity ?? "normal" }),
    schedule: h("input", { value: schedule, placeholder: "weekdays 10pm-6am" }),
    dwell: seconds(watch.dwell_s ?? 0),
    cooldown: seconds(watch.cooldown_s ?? 0),
    visit: seconds(watch.visit_s ?? VISIT_S),
  };

  /** A search that is left alone is sent as it came, which keeps its meaning. */
  function query() {
    const zone = (given.zone ?? []).filter((name) => inZones.ticked().includes(name));
    const fields = { ...others.kept, q: inputs.q.value, camera: onCameras.ticked(), zone };
    const isSame = Object.keys({ ...given, ...fields }).every(
      (name) => `${fields[name] ?? ""}` === `${given[name] ?? ""}`,
    );
    return isSame ? watch.query : fields;
  }

  const isBlank = () => !inputs.q.value.trim() && !others.kept.like && !others.kept.terms?.length;
  const rule = () => ({
    query: query(),
    sensitivity: inputs.sensitivity.value,
    schedule: (inputs.schedule.value === schedule ? watch.schedule : inputs.schedule.value) || null,
    zones: inZones.ticked().filter((name) => watch.zones?.includes(name) || !given.zone?.includes(name)),
    dwell_s: Number(inputs.dwell.value),
    cooldown_s: Number(inputs.cooldown.value),
    visit_s: Number(inputs.visit.value),
  });

  const outcome = h("div.trial", { role: "status" });
  const next = latest();
  async function tryOut() {
    const signal = next();
    fill(outcome, h("p.muted", isBlank() ? BLANK : "Trying it on past footage…"));
    if (isBlank()) return;
    try {
      await pause(200, signal);
      fill(outcome, trial(app, await api.send("POST", "trials", rule(), signal)));
    } catch (error) {
      if (!signal.aborted) fill(outcome, warning(error.message));
    }
  }

  const change = editing(api, "PUT", path`watches/${watch.name}`, watch);
  function submit() {
    if (isBlank()) throw new Error(BLANK);
    const fields = { ...rule(), notify: notify.ticked() };
    return watch.name ? change(fields) : api.send("POST", "watches", { name: inputs.name.value, ...fields });
  }

  tryOut();
  const settings = h(
    "div.stack",
    { onchange: tryOut },
    field("Alert when someone matches", inputs.q),
    others.element,
    onCameras.element,
    inZones.element,
    h("div.pair", field("Alert on", inputs.sensitivity), field("Hours, if not always", inputs.schedule)),
    h("div.pair", field("In view for at least (s)", inputs.dwell), field("Then stay quiet for (s)", inputs.cooldown)),
    field("One alert for a visitor who is back within (s)", inputs.visit),
  );
  const saved = await formDialog(
    { title: watch.name ? "Change watch" : "New watch", action: "Save watch", large: true, submit },
    h("div.beside", h("div.stack", field("Name", inputs.name), settings, notify.element), outcome),
  );
  next();
  if (saved) app.toast(`Saved ${saved.name}.`, { action: { text: "See alerts", href: link("alerts") } });
  return Boolean(saved);
}

/** What a search asks beyond its words, cameras and zones, as chips that can be taken out of `kept`. */
function otherOptions(search, onChange) {
  const kept = { ...search };
  const element = h("ul.chips.wrapped", { "aria-label": "It also asks for" });
  const describe = {
    like: (id) => [h("img", { src: path`api/sightings/${id}/thumbnail`, alt: "" }), "dressed like this"],
    terms: (terms) => [icon("tag"), terms.map(termInWords).join(", ")],
    area: (area) => [icon("pin"), areaInWords(area)],
    since: (moment) => [icon("clock"), `since ${moment}`],
    until: (moment) => [icon("clock"), `until ${moment}`],
  };

  function show() {
    const asked = Object.keys(describe).filter((name) => kept[name] && kept[name].length !== 0);
    const remove = (name) => () => {
      delete kept[name];
      show();
      onChange();
    };
    fill(
      element,
      asked.map((name) => chip(...describe[name](kept[name]), remove(name))),
    );
  }

  show();
  return { element, kept };
}

function areaInWords(area) {
  if (typeof area === "string") return area;
  return area.radius_m ? `within ${distance(area.radius_m)} of a point` : "a part of the map";
}

function trial({ clock }, { count: alerts, per_day, searched_s, results, reading }) {
  const footage = searched_s ? `in ${duration(searched_s)} of past footage` : "on what is stored";
  const rate = alerts > 0 && per_day !== null && ` At that rate, about ${Math.ceil(per_day).toLocaleString()} a day.`;
  const example = (result) => crop(media(result.thumbnail), sightingName(clock, result));
  const who = clausesOf(reading).map(wordsOf).join(", ") || "anyone";
  return [
    h("p", h("strong", count(alerts, "alert")), ` ${footage}.`, rate),
    h("p.muted", `Understood as: ${[who, ...placeAndHours(reading)].join(" · ")}`),
    h("div.strip", results.slice(0, EXAMPLES).map(example)),
    reading.notes.map((text) => note(text)),
  ];
}
