// The watches, beside their alerts as they come in.
import { button, heading, iconButton, select } from "../components/controls.js";
import { crop } from "../components/crop.js";
import { confirmRemoval } from "../components/dialog.js";
import { empty, warning } from "../components/notices.js";
import { openViewer } from "../components/viewer.js";
import { editWatch } from "../components/watch.js";
import { link } from "../lib/address.js";
import { media, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, duration, hours, percent } from "../lib/words.js";
import { stateOf } from "../search/state.js";

const PAGE = 50;

export async function alertsView(app, parameters, signal) {
  const { api, clock } = app;
  const only = parameters.get("watch");
  const alerts = [];
  const feed = h("ol.feed", { "aria-live": "polite" });
  const end = h("div");

  function add(alert, isNew) {
    if ((only && alert.watch !== only) || alerts.some(({ id }) => id === alert.id)) return;
    alerts[isNew ? "unshift" : "push"](alert);
    const { sighting } = alert;
    const open = () => openViewer(app, sighting, { results: () => alerts.map((each) => each.sighting) });
    const evidence = sighting.matches.filter((match) => match.probability !== null);
    const card = h(
      isNew ? "button.alert.new" : "button.alert",
      { type: "button", onclick: open },
      crop(media(alert.picture)),
      h(
        "span",
        h("strong", alert.watch ?? "Another watch"),
        h("span", sighting.camera),
        h("span.muted", evidence.map((match) => `${match.words} ${percent(match.probability)}`).join(" · ")),
      ),
      h("time.muted", { datetime: alert.at }, clock.moment(alert.at)),
    );
    feed[isNew ? "prepend" : "append"](h("li", card));
    end.querySelector(".empty")?.remove();
  }

  async function older() {
    const page = await api.get("alerts", { watch: only, before: alerts.at(-1)?.position, limit: PAGE }, signal);
    for (const alert of page.alerts) add(alert, false);
    fill(end, page.alerts.length === PAGE && button("Show older alerts", older));
  }

  const paging = older();
  app.activity.on("alert", (alert) => add(alert, true), signal);
  const [{ watches }, { broker, cameras }] = await Promise.all([
    api.get("watches", {}, signal),
    api.get("cameras", {}, signal),
    paging,
  ]);
  if (!alerts.length) {
    const advice = cameras.some((camera) => camera.health)
      ? "An alert appears here the moment that someone on a live camera matches a watch."
      : "Watches alert on live cameras, and there is none yet. An admin can add one under Cameras.";
    fill(end, empty("alerts", "No alerts yet", advice));
  }

  const create = async () => (await editWatch(app, { query: "" })) && app.redraw();
  const names = [["", "All watches"], ...watches.map(({ name }) => [name, name])];
  const filter = select(names, {
    "aria-label": "Show the alerts of",
    value: only,
    onchange: () => (location.hash = link("alerts", { watch: filter.value })),
  });
  const noWatches = empty(
    "search",
    "No watches yet",
    app.can("operator") ? "Search for someone, then choose “Alert me”." : "An operator can make one from any search.",
  );
  const element = h(
    "div.page",
    heading(
      "Alerts",
      "A watch is a search that keeps running.",
      app.can("operator") && button("New watch", create, { icon: "plus", kind: "primary" }),
    ),
    broker &&
      !broker.connected &&
      warning(
        `The MQTT broker is not connected, and ${count(broker.waiting, "alert")} will be sent when it is. `,
        broker.problem,
      ),
    h(
      "div.columns",
      h("section.stack", h("header.row", h("h2", "Newest first"), watches.length > 1 && filter), feed, end),
      h(
        "section.stack",
        h("header.row", h("h2", "Watches")),
        watches.length ? watches.map((watch) => watchCard(app, watch)) : noWatches,
      ),
    ),
  );
  return { element };
}

function watchCard(app, watch) {
  const { name, reading } = watch;
  const change = async () => (await editWatch(app, watch)) && app.redraw();
  const remove = async () =>
    (await confirmRemoval(`Remove ${name}?`, "It stops alerting. Its past alerts stay.", () =>
      app.api.send("DELETE", path`watches/${name}`),
    )) && app.redraw();
  const search = stateOf(watch.query);
  const facts = reading && [
    reading.cameras?.join(", ") ?? "all cameras",
    reading.zones.length && `in ${reading.zones.join(" or ")}`,
    reading.weekly && hours(reading.weekly),
    watch.dwell_s && `after ${duration(watch.dwell_s)}`,
    watch.cooldown_s && `then quiet for ${duration(watch.cooldown_s)}`,
    watch.sensitivity !== "normal" && `${watch.sensitivity} sensitivity`,
  ];
  return h(
    "article.card.watch",
    h(
      "header.row",
      h("h3", name),
      app.can("operator") && [
        iconButton("edit", `Change ${name}`, change),
        iconButton("trash", `Remove ${name}`, remove),
      ],
    ),
    h("a", { href: link("search", search) }, search.q || (search.like ? "Dressed like a chosen sighting" : "Anyone")),
    facts && h("p.muted", facts.filter(Boolean).join(" · ")),
    watch.problem && warning(watch.problem),
    watch.topic && h("code.muted", { title: "Its MQTT topic" }, watch.topic),
  );
}
