// The watches as cards: whether each is working, and pausing, changing and removing it.
import { button, field, iconButton, select } from "../components/controls.js";
import { confirmRemoval, formDialog } from "../components/dialog.js";
import { empty, warning } from "../components/notices.js";
import { link } from "../lib/address.js";
import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration } from "../lib/words.js";
import { stateOf } from "../search/state.js";
import { placeAndHours } from "../search/wording.js";
import { editWatch } from "./editor.js";
import { showFalseAlerts } from "./false-alerts.js";

/** In the order of the list: what needs a hand comes first. */
const STATES = {
  stopped: ["bad", "Stopped"],
  impaired: ["unsure", "Impaired"],
  watching: ["good", "Watching"],
  paused: ["plain", "Paused"],
  ended: ["plain", "Ended"],
};
const EXACT = "exact";
const PAUSES = [
  ["1 hour", "For 1 hour"],
  ["8 hours", "For 8 hours"],
  ["24 hours", "For 24 hours"],
  [EXACT, "Until a time"],
  ["", "Until it is resumed"],
];

/** `onChange` is called when the user has changed one. */
export function watchCards(app, watches, onChange) {
  const rank = ({ state }) => Object.keys(STATES).indexOf(state);
  if (watches.length) return watches.toSorted((a, b) => rank(a) - rank(b)).map((each) => card(app, each, onChange));
  const advice = app.can("operator") ? "Search for someone, then choose “Alert me”." : "An operator can make one.";
  return empty("search", "No watches yet", advice);
}

function card(app, watch, onChange) {
  const { api, clock, activity } = app;
  const { name, reading, state } = watch;
  const route = path`watches/${name}`;
  const then = (act) => async () => (await act()) && onChange();
  const action = (iconName, text, key, act) =>
    iconButton(iconName, `${text} ${name}`, then(act), { "data-key": key + name });
  const remove = () =>
    confirmRemoval(`Remove ${name}?`, "It stops alerting. Its past alerts stay.", () => api.send("DELETE", route));
  const [tone, title] = activity.lostSince ? ["plain", "Unknown"] : STATES[state];
  const search = stateOf(watch.query);
  const facts = [
    ...(reading ? placeAndHours(reading) : []),
    watch.dwell_s && `after ${duration(watch.dwell_s)}`,
    watch.cooldown_s && `then quiet for ${duration(watch.cooldown_s)}`,
    watch.sensitivity !== "normal" && `${watch.sensitivity} sensitivity`,
    watch.notify.length && `notifies ${watch.notify.join(", ")}`,
  ];
  const paused = `Paused until ${watch.paused_until ? clock.briefMoment(watch.paused_until) : "it is resumed"}.`;
  return h(
    "article.card.watch",
    { "data-state": state },
    h("header.row", h("h3", name), h(`span.pill.${tone}`, title)),
    h(
      "a",
      { href: link("search", search), "data-key": `search ${name}` },
      search.q || (search.like ? "Dressed like a chosen sighting" : "Anyone"),
    ),
    h("p.muted", facts.filter(Boolean).join(" · ")),
    watch.paused && h("p", paused),
    watch.problem && warning(watch.problem),
    watch.topic && h("code.muted", { title: "Its MQTT topic" }, watch.topic),
    h(
      "footer.row",
      watch.false_alerts > 0 &&
        button(
          `Taught by ${count(watch.false_alerts, "false alert")}`,
          then(() => showFalseAlerts(app, name)),
          {
            kind: "link",
            "data-key": `taught ${name}`,
          },
        ),
      app.can("operator") && [
        watch.paused
          ? action("play", "Resume", "pause ", () => api.send("POST", `${route}/resume`))
          : action("pause", "Pause", "pause ", () => pauseWatch(app, name)),
        action("edit", "Change", "change ", () => editWatch(app, watch)),
        action("trash", "Remove", "remove ", remove),
      ],
    ),
  );
}

function pauseWatch({ api, clock }, name) {
  const length = select(PAUSES, { autofocus: true, onchange: showTime });
  const time = h("input", { type: "datetime-local", required: true, min: clock.field(Date.now()).slice(0, 16) });
  const timing = field(`Until, in ${clock.zone} time`, time);

  function showTime() {
    timing.hidden = time.disabled = length.value !== EXACT;
  }

  const until = () => (length.value === EXACT ? time.value : length.value || null);
  const submit = () => api.send("POST", path`watches/${name}/pause`, { until: until() });
  showTime();
  return formDialog(
    { title: `Pause ${name}`, action: "Pause", submit },
    field("How long", length, "Whoever passes meanwhile raises no alert, but can still be searched for."),
    timing,
  );
}
