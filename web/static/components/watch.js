// Makes or changes a watch, and tries it on past footage while it is being written.
import { link } from "../lib/address.js";
import { media, path } from "../lib/api.js";
import { fill, h, latest, pause } from "../lib/dom.js";
import { editing } from "../lib/edits.js";
import { count, duration, hours } from "../lib/words.js";
import { field, select } from "./controls.js";
import { crop } from "./crop.js";
import { formDialog } from "./dialog.js";
import { note, warning } from "./notices.js";

const SENSITIVITIES = [
  ["low", "Clear matches only"],
  ["normal", "Likely matches"],
  ["high", "Doubtful matches too"],
];
const EXAMPLES = 8;

/** `watch` is a saved one, or just `{ query }` for a new one. Promises whether it was saved. */
export async function editWatch(app, watch) {
  const { api } = app;
  const search = typeof watch.query === "string" ? { q: watch.query } : watch.query;
  const drawn = (await api.get("cameras")).cameras.flatMap((camera) => Object.keys(camera.zones));
  // A zone that is gone stays ticked, so that saving cannot widen the watch unasked.
  const zones = new Set([...drawn, ...(watch.zones ?? [])]);
  const ticks = [...zones].map((zone) =>
    h("input", { type: "checkbox", value: zone, checked: watch.zones?.includes(zone) }),
  );
  const schedule = watch.schedule?.weekdays ? hours(watch.schedule) : (watch.schedule ?? "");
  const seconds = (value) => h("input", { type: "number", min: 0, step: "any", value: value ?? 0 });
  const inputs = {
    name: h("input", {
      required: true,
      maxlength: 200,
      autofocus: true,
      value: watch.name ?? search.q?.slice(0, 200),
      disabled: Boolean(watch.name),
    }),
    q: h("input", { value: search.q, placeholder: "red jacket at the lobby" }),
    sensitivity: select(SENSITIVITIES, { value: watch.sensitivity ?? "normal" }),
    schedule: h("input", { value: schedule, placeholder: "weekdays 10pm-6am" }),
    dwell: seconds(watch.dwell_s),
    cooldown: seconds(watch.cooldown_s),
  };
  const rule = () => ({
    query: inputs.q.value === search.q ? watch.query : { ...search, q: inputs.q.value },
    sensitivity: inputs.sensitivity.value,
    schedule: (inputs.schedule.value === schedule ? watch.schedule : inputs.schedule.value) || null,
    zones: ticks.filter((tick) => tick.checked).map((tick) => tick.value),
    dwell_s: Number(inputs.dwell.value),
    cooldown_s: Number(inputs.cooldown.value),
  });

  const outcome = h("div.trial", { role: "status" });
  const next = latest();
  async function tryOut() {
    const signal = next();
    const isBlank = !inputs.q.value.trim() && !Object.keys(search).some((name) => name !== "q");
    fill(
      outcome,
      h("p.muted", isBlank ? "Describe someone to see how often this would alert." : "Trying it on past footage…"),
    );
    if (isBlank) return;
    try {
      await pause(100, signal);
      fill(outcome, trial(app, await api.send("POST", "trials", rule(), signal)));
    } catch (error) {
      if (!signal.aborted) fill(outcome, warning(error.message));
    }
  }

  const change = editing(api, "PUT", path`watches/${watch.name}`, watch);
  const submit = () =>
    watch.name ? change(rule()) : api.send("POST", "watches", { name: inputs.name.value, ...rule() });
  tryOut();
  const saved = await formDialog(
    { title: watch.name ? "Change watch" : "New watch", action: "Save watch", submit },
    field("Name", inputs.name),
    h(
      "div.stack",
      { onchange: tryOut },
      field("Alert when someone matches", inputs.q, search.like && "And is dressed like the chosen sighting."),
      h("div.pair", field("Alert on", inputs.sensitivity), field("Hours, if not always", inputs.schedule)),
      h("div.pair", field("In view for at least (s)", inputs.dwell), field("Then stay quiet for (s)", inputs.cooldown)),
      ticks.length > 0 &&
        h(
          "fieldset.row",
          h("legend", "Only in these zones"),
          ticks.map((tick) => h("label.check", tick, tick.value, !drawn.includes(tick.value) && " (gone)")),
        ),
    ),
    outcome,
  );
  next();
  if (saved) app.toast(`Watching for ${saved.name}.`, { action: { text: "See alerts", href: link("alerts") } });
  return Boolean(saved);
}

function trial({ clock }, { count: alerts, per_day, searched_s, results, reading }) {
  const footage = searched_s ? `in ${duration(searched_s)} of past footage` : "on what is stored";
  const rate = alerts > 0 && per_day !== null && ` At that rate, about ${Math.ceil(per_day).toLocaleString()} a day.`;
  const example = (result) => crop(media(result.thumbnail), `${result.camera}, ${clock.moment(result.start)}`);
  return [
    h("p", h("strong", count(alerts, "alert")), ` ${footage}.`, rate),
    reading.cameras && h("p.muted", `Cameras: ${reading.cameras.join(", ")}`),
    h("div.strip", results.slice(0, EXAMPLES).map(example)),
    reading.notes.map((text) => note(text)),
  ];
}
