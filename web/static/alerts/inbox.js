// The alerts that fit the filters, as they come: opening them, and marking one, several or all.
import { button, iconButton } from "../components/controls.js";
import { empty, problem } from "../components/notices.js";
import { openViewer } from "../components/viewer.js";
import { address, link } from "../lib/address.js";
import { media, path } from "../lib/api.js";
import { fill, h, isTyping, latest, refill, set } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { alertPanel, alertRow, STATES } from "./alert.js";

const PAGE = 50;
const MOST_AT_ONCE = 1000;
const MARK_KEYS = { s: "seen", f: "false", u: "new" };

/** A row that is marked by itself stays where it is, so that the next click cannot hit another alert. */
export class Inbox {
  #app;
  #signal;
  #next;
  #nextCount;
  #options;
  #feed = h("ol.feed", {
    onkeydown: (event) => this.#onKey(event),
    onfocusin: (event) => this.#stopAt(this.#rows.find((row) => row.element.contains(event.target))),
  });
  #end = h("div");
  #bar = h("div.selection", { role: "group", "aria-label": "Selection", hidden: true });
  #news = h("p.unseen", { role: "status" });
  /** Newest first. */
  #rows = [];
  #anchor = null;
  /** The one row that Tab stops in. Arrows reach the others. */
  #stop = null;
  /** The alert in the viewer: `{ alert, show }`. */
  #opened = null;
  /** As the API takes them: `{ watch, camera, state, since }`. */
  #filters = {};
  element = h("div", this.#feed, this.#end, this.#bar, this.#news);

  /** `onCounts` hears how many alerts are in each state. `whenEmpty` gives the advice for a site that has none. */
  constructor(app, signal, options) {
    [this.#app, this.#signal, this.#next, this.#options] = [app, signal, latest(signal), options];
    this.#nextCount = latest(signal);
    const { activity, api } = app;
    activity.on("alert", (alert) => this.#arrive(alert), signal);
    activity.on("marked", ({ alert: id, state }) => this.#change(id, { state }), signal);
    activity.on(
      "held",
      async ({ alert: id }) => this.#holds(id) && this.#change(id, await api.get(path`alerts/${id}`)),
      signal,
    );
    activity.on("counted", () => this.#count(), signal);
    activity.on("resumed", () => this.#catchUp(), signal);
  }

  async load(filters = this.#filters) {
    this.#filters = filters;
    await this.#page(null);
  }

  /** Those that arrive after the last one shown stay new. */
  async markAllSeen() {
    if (!this.#rows.length) return this.load();
    const { watch, camera, since } = this.#filters;
    const before = this.#rows[0].alert.position + 1;
    const matching = { watch, camera: camera ? [camera] : [], since, state: ["new"], before };
    const { changed } = await this.#app.api.send("PATCH", "alerts", { state: "seen", matching });
    this.#app.toast(`Marked ${count(changed, "alert")} seen.`);
    await this.load();
  }

  /** It need not be in the list. */
  async open(id) {
    const first = this.#row(id)?.alert ?? (await this.#app.api.get(path`alerts/${id}`, {}, this.#signal));
    const alerts = () => (this.#row(id) ? this.#rows.map((row) => row.alert) : [first]);
    const addressOf = (alert) => link("alerts", { ...Object.fromEntries(address().parameters), open: alert?.id });
    const canMark = this.#app.can("operator");
    const onShow = (sighting) => {
      const alert = alerts().find((each) => each.sighting === sighting) ?? first;
      this.#opened = { alert, ...alertPanel(this.#app, alert, (state) => this.#mark([alert], state)) };
      if (canMark && alert.state === "new") this.#mark([alert], "seen");
    };
    const marking = Object.entries(MARK_KEYS).map(([key, state]) => [
      key,
      () => this.#mark([this.#opened.alert], state),
    ]);
    openViewer(this.#app, first.sighting, {
      results: () => alerts().map((alert) => alert.sighting),
      addressOf: (sighting) => addressOf(sighting && this.#opened.alert),
      extra: () => ({ element: this.#opened.element, still: media(this.#opened.alert.scene) }),
      keys: canMark ? Object.fromEntries(marking) : {},
      onShow,
      onClose: (sighting) => {
        if (this.#opened?.alert.sighting !== sighting) return;
        this.#row(this.#opened.alert.id)?.opener.focus();
        this.#opened = null;
      },
    });
  }

  async #page(before) {
    const loading = this.#next();
    const counting = this.#nextCount();
    const known = new Set(this.#rows);
    try {
      const { alerts, counts } = await this.#app.api.get("alerts", { ...this.#filters, before, limit: PAGE }, loading);
      if (!before) this.#rows = this.#rows.filter((row) => !known.has(row));
      this.#rows.push(...alerts.filter(({ id }) => !this.#row(id)).map((alert) => this.#newRow(alert)));
      if (before) this.#feed.append(...this.#rows.filter((row) => !row.element.isConnected).map((row) => row.element));
      else
        fill(
          this.#feed,
          this.#rows.map((row) => row.element),
        );
      const more = alerts.length === PAGE && button("Show older alerts", () => this.#older(alerts.at(-1)));
      fill(this.#end, this.#rows.length ? more : this.#nothing());
      if (!this.#rows.includes(this.#stop)) this.#stopAt(this.#rows[0]);
      this.#showSelection();
      if (!counting.aborted) this.#options.onCounts(counts);
    } catch (error) {
      if (loading.aborted) return;
      if (!before) fill(this.#feed, (this.#rows = []));
      fill(
        this.#end,
        problem(error, () => this.#page(before)),
      );
    }
  }

  async #older(last) {
    const shown = this.#rows.length;
    await this.#page(last.position);
    this.#rows[shown]?.opener.focus();
  }

  #nothing() {
    const { state, ...others } = this.#filters;
    if (Object.values(others).some(Boolean)) return empty("alerts", "No alert fits these filters", "Try wider ones.");
    if (state) return empty("check", `No ${state} alerts`, "The rest are under All.");
    return empty("alerts", "No alerts yet", this.#options.whenEmpty());
  }

  async #count() {
    const { counts } = await this.#app.api.get("alerts", { ...this.#filters, limit: 1 }, this.#nextCount());
    this.#options.onCounts(counts);
  }

  /** With what was raised and marked while no events came. */
  async #catchUp() {
    const limit = Math.min(this.#rows.length + PAGE, MOST_AT_ONCE);
    const { alerts } = await this.#app.api.get("alerts", { ...this.#filters, state: null, limit }, this.#signal);
    for (const alert of alerts.toReversed()) {
      if (alert.position > (this.#rows[0]?.alert.position ?? 0)) this.#arrive(alert);
      else this.#change(alert.id, alert);
    }
  }

  #arrive(alert) {
    const { since, ...equal } = this.#filters;
    const has = { watch: alert.watch, camera: alert.sighting.camera, state: alert.state };
    const fits = Object.entries(equal).every(([name, value]) => !value || value === has[name]);
    if (!fits || this.#row(alert.id) || Date.parse(alert.at) < Date.parse(since)) return;
    const row = this.#newRow(alert);
    this.#rows.unshift(row);
    this.#feed.prepend(row.element);
    if (!this.#stop) this.#stopAt(row);
    this.#end.querySelector(".empty")?.remove();
    fill(this.#news, alert.sentence);
  }

  #newRow(alert) {
    const row = alertRow(this.#app, alert, {
      onOpen: () => this.open(alert.id),
      onMark: (state) => this.#mark([alert], state),
      onTick: (event) => this.#tick(row, event.target.checked, event.shiftKey),
    });
    return row;
  }

  #stopAt(row) {
    this.#stop?.takeTab(false);
    this.#stop = row;
    row?.takeTab(true);
  }

  #row(id) {
    return this.#rows.find((row) => row.alert.id === id);
  }

  #holds(id) {
    return [this.#row(id), this.#opened].find((each) => each?.alert.id === id);
  }

  /** The sighting stays the same object, by which the viewer knows its place. */
  #change(id, { sighting, ...fields }) {
    for (const each of [this.#row(id), this.#opened]) {
      if (each?.alert.id !== id) continue;
      Object.assign(each.alert, fields);
      each.show();
    }
  }

  async #mark(alerts, state) {
    const before = alerts.map((alert) => ({ id: alert.id, state: alert.state }));
    await this.#setState(before, state);
    if (state !== "false" && alerts.length === 1) return;
    const undo = async () => {
      for (const [old, some] of Map.groupBy(before, (each) => each.state)) await this.#setState(some, old);
      if (alerts.length > 1) await this.load();
    };
    const what = `Marked ${count(alerts.length, "alert")} ${state}.`;
    this.#app.toast(what, { action: { text: "Undo", onclick: undo } });
  }

  async #setState(alerts, state) {
    await this.#app.api.send("PATCH", "alerts", { state, ids: alerts.map(({ id }) => id) });
    for (const { id } of alerts) this.#change(id, { state });
  }

  get #selected() {
    return this.#rows.filter((row) => row.tick?.checked);
  }

  #tick(row, checked, isRange) {
    const ends = [row, isRange && this.#rows.includes(this.#anchor) ? this.#anchor : row];
    const places = ends.map((each) => this.#rows.indexOf(each));
    this.#anchor = row;
    this.#select(this.#rows.slice(Math.min(...places), Math.max(...places) + 1), checked);
  }

  #select(rows, checked) {
    for (const row of rows) row.tick.checked = checked;
    if (this.#bar.contains(document.activeElement) && !this.#selected.length) rows[0].opener.focus();
    this.#showSelection();
  }

  async #markSelected(state) {
    const rows = this.#selected.slice(0, MOST_AT_ONCE);
    await this.#mark(
      rows.map((row) => row.alert),
      state,
    );
    this.#select(rows, false);
    if (!this.#filters.state) return;
    await this.load();
    this.#rows[0]?.opener.focus();
  }

  #showSelection() {
    const rows = this.#selected;
    set(this.#bar, { hidden: !rows.length });
    if (!rows.length) return;
    refill(
      this.#bar,
      iconButton("close", "Clear the selection", () => this.#select(rows, false)),
      h("strong", `${rows.length.toLocaleString()} selected`),
      button("All shown", () => this.#select(this.#rows.slice(0, MOST_AT_ONCE), true), {
        kind: "quiet",
        "data-key": "all",
      }),
      h(
        "div.row",
        STATES.map(({ value, text }) =>
          button(text, () => this.#markSelected(value), { "aria-label": `Mark ${value}` }),
        ),
      ),
    );
  }

  #onKey(event) {
    const at = this.#rows.findIndex((row) => row.element.contains(event.target));
    const row = this.#rows[at];
    if (!row || isTyping(event)) return;
    const mark = (state) => () => (this.#selected.length ? this.#markSelected(state) : this.#mark([row.alert], state));
    const actions = {
      ArrowUp: () => this.#rows[at - 1]?.opener.focus(),
      ArrowDown: () => this.#rows[at + 1]?.opener.focus(),
      ...(row.tick && {
        ...Object.fromEntries(Object.entries(MARK_KEYS).map(([key, state]) => [key, mark(state)])),
        " ": event.target === row.opener && (() => this.#tick(row, !row.tick.checked, event.shiftKey)),
        Escape: () => this.#select(this.#rows, false),
      }),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  }
}
