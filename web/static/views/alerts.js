// The inbox and its filters, beside the watches and where they notify. The address holds the filters and the open alert.
import { STATES } from "../alerts/alert.js";
import { editWatch } from "../alerts/editor.js";
import { Inbox } from "../alerts/inbox.js";
import { targetList } from "../alerts/targets.js";
import { watchCards } from "../alerts/watches.js";
import { button, heading, segments, select } from "../components/controls.js";
import { warning } from "../components/notices.js";
import { link } from "../lib/address.js";
import { fill, h, refill, set } from "../lib/dom.js";
import { count } from "../lib/words.js";

const POLL_MS = 4000;
const HOUR_MS = 3_600_000;
const SPANS = [
  ["", "Any time"],
  ["1", "Last hour"],
  ["24", "Last 24 hours"],
  ["168", "Last 7 days"],
];
const PANES = [
  { value: "inbox", text: "Inbox" },
  { value: "watches", text: "Watches" },
];

export async function alertsView(app, parameters, signal) {
  const { api, activity } = app;
  const { cameras } = await api.get("cameras", {}, signal);
  const [cards, troubles, targets] = [h("div.stack"), h("div.stack"), targetList(app)];
  const tallies = Object.fromEntries(STATES.map(({ value }) => [value, h("small")]));
  let chosen, site, painted;

  const go = (changes) => (location.hash = link("alerts", { ...chosen, ...changes }));
  const choices = STATES.map(({ value, text }) => ({ value, text: [text, " ", tallies[value]] }));
  const states = segments("State", [{ value: "", text: "All" }, ...choices], "", (state) => go({ state }));
  const filter = (name, title, options = []) =>
    select(options, { "aria-label": title, onchange: (event) => go({ [name]: event.target.value }) });
  const [watch, camera, hours] = [filter("watch", "Watch"), filter("camera", "Camera"), filter("hours", "Time", SPANS)];
  const panes = segments("Show", PANES, "inbox", (pane) => set(columns, { "data-pane": pane }));
  const clearing = button("Mark all seen", () => inbox.markAllSeen(), { hidden: true });

  const inbox = new Inbox(app, signal, {
    onCounts(counts) {
      for (const [state, tally] of Object.entries(tallies)) fill(tally, counts[state].toLocaleString());
      clearing.hidden = !(app.can("operator") && counts.new && ["", "new"].includes(chosen.state));
    },
    whenEmpty: () =>
      cameras.some((each) => each.health)
        ? "An alert appears here the moment that someone on a live camera matches a watch."
        : "Watches alert on live cameras, and there is none yet. An admin can add one under Cameras.",
  });

  async function refresh() {
    const [{ watches }, notifying, { broker }] = await Promise.all(
      ["watches", "targets", "health"].map((route) => api.get(route, {}, signal)),
    );
    site = { watches, notifying, broker };
    paint();
  }

  /** A dialog gives the focus back to a card's button, which must still be there. */
  function paint() {
    const now = JSON.stringify([site, activity.lostSince, chosen.watch, chosen.camera]);
    if (now === painted || document.querySelector("dialog[open]")) return;
    painted = now;
    offer(watch, "All watches", site.watches, chosen.watch);
    offer(camera, "All cameras", cameras, chosen.camera);
    refill(cards, watchCards(app, site.watches, refresh));
    targets.show(site.notifying);
    fill(troubles, troublesOf(site));
  }

  async function choose(given) {
    const now = Object.fromEntries(["state", "watch", "camera", "hours"].map((name) => [name, given.get(name) ?? ""]));
    if (JSON.stringify(now) === JSON.stringify(chosen)) return;
    chosen = now;
    states.show(chosen.state);
    hours.value = chosen.hours;
    const since = Number(chosen.hours) > 0 ? new Date(Date.now() - chosen.hours * HOUR_MS).toISOString() : null;
    const filters = { state: chosen.state, watch: chosen.watch || null, camera: chosen.camera, since };
    await Promise.all([inbox.load(filters), site ? paint() : refresh()]);
  }

  const openNamed = (given) => given.get("open") && inbox.open(given.get("open"));
  const update = (given) => choose(given).then(() => openNamed(given));

  await choose(parameters);
  activity.every(POLL_MS, refresh, signal);
  activity.on("connection", paint, signal);
  activity.on("counted", refresh, signal);
  const create = async () => (await editWatch(app, { query: "" })) && refresh();
  const columns = h(
    "div.columns.panes",
    { "data-pane": "inbox" },
    h(
      "section.stack.inbox",
      { "aria-label": "Inbox" },
      states.element,
      h("div.filter", watch, camera, hours, clearing),
      inbox.element,
    ),
    h(
      "div.stack.watches",
      h("section.stack", h("header.row", h("h2", "Watches")), cards),
      h("section.stack", h("header.row", h("h2", "Notifications")), targets.element),
    ),
  );
  const element = h(
    "div.page.alerts",
    heading(
      "Alerts",
      "A watch is a search that keeps running.",
      app.can("operator") && button("New watch", create, { icon: "plus", kind: "primary" }),
    ),
    troubles,
    panes.element,
    columns,
  );
  return { element, update, onShown: () => openNamed(parameters) };
}

/** The one that is chosen stays on offer, though it may have been removed. */
function offer(choice, all, things, chosen) {
  const names = new Set([...things.map(({ name }) => name), chosen].filter(Boolean));
  fill(
    choice,
    new Option(all, ""),
    [...names].map((name) => new Option(name, name)),
  ).value = chosen;
}

function troublesOf({ watches, notifying, broker }) {
  const named = (things, title) =>
    things.length > 0 && h("p", h("strong", `${title}: `), things.map(({ name }) => name).join(", "));
  const inState = (wanted) => watches.filter(({ state }) => state === wanted);
  const failing = notifying.targets.filter(({ problem }) => problem);
  const lines = [
    named(inState("stopped"), "Stopped, and so not alerting"),
    named(inState("impaired"), "Working only in part"),
    named(failing, "Notifications are not getting through to"),
    broker?.connected === false &&
      h(
        "p",
        `The MQTT broker is not connected, and ${count(broker.waiting, "alert")} will be sent when it is. `,
        broker.problem,
      ),
  ];
  return lines.some(Boolean) && warning(lines);
}
