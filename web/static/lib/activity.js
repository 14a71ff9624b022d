// What goes on whichever view is shown. It emits:
// - "alert", "marked" and "held" for one alert, "counted" when the new ones have been counted again, and "sighting";
// - "resumed" when the stream of those has opened, and some may have been missed;
// - "jobs" when uploads or indexing move on, and "tasks" when the server's failing background tasks change;
// - "connection" when the server stops or starts answering.
import { Api } from "./api.js";
import { latest } from "./dom.js";
import { Uploads } from "./uploads.js";

const BUSY_POLL_MS = 700;
const IDLE_POLL_MS = 10_000;
const LOST_POLL_MS = 2000;
const PATIENCE_MS = 8000;
const RECONNECT_MS = 5000;
const COUNT_MS = 300;
const TYPES = ["alert.raised", "alert.marked", "alert.held", "track.ended"];

export const isOpen = (job) => ["waiting", "running"].includes(job.state);

function unlessUnanswered(error) {
  if (!(error instanceof Api.Failure)) throw error;
}

export class Activity extends EventTarget {
  jobs = [];
  startup = null;
  failing = [];
  newAlerts = 0;
  /** When the server was last heard, while it does not answer. */
  lostSince = null;
  /** The files that are not jobs yet. */
  uploads;
  #api;
  #timer;
  #heard = Date.now();
  #stream;
  #counting = null;
  #nextCount = latest();
  #position;

  constructor(api, me) {
    super();
    this.#api = api;
    const onJob = (job) => {
      this.jobs = [job, ...this.jobs.filter(({ id }) => id !== job.id)];
      this.poll();
    };
    this.uploads = new Uploads(api, me.name, { onChange: () => this.#emit("jobs"), onJob });
    // A browser has six connections to a server, which the streams of hidden tabs would use up.
    document.addEventListener("visibilitychange", () => this.#follow());
    this.#follow();
    this.poll();
  }

  on(type, listener, signal) {
    this.addEventListener(type, (event) => listener(event.detail), { signal });
  }

  /** Keeps a view's state fresh. `refresh` runs at that interval while the tab is in view, and may fail. */
  every(ms, refresh, signal) {
    const run = () => document.hidden || this.lostSince || refresh().catch(unlessUnanswered);
    const timer = setInterval(run, ms);
    signal.addEventListener("abort", () => clearInterval(timer));
    document.addEventListener("visibilitychange", run, { signal });
    this.on("connection", run, signal);
  }

  /** The progress of everything that is being indexed or waits to be. */
  get running() {
    return [this.startup, ...this.jobs.filter(isOpen)].filter(Boolean);
  }

  async poll() {
    const before = JSON.stringify([this.jobs, this.startup]);
    const failing = JSON.stringify(this.failing.map((task) => [task.name, task.problem]));
    const answer = await this.#api.get("jobs", {}, AbortSignal.timeout(PATIENCE_MS)).catch(() => null);
    Object.assign(this, answer);
    if (answer) this.#heard = Date.now();
    if (Boolean(answer) === Boolean(this.lostSince)) {
      this.lostSince = answer ? null : this.#heard;
      this.#emit("connection");
    }
    if (this.running.length || before !== JSON.stringify([this.jobs, this.startup])) this.#emit("jobs");
    if (failing !== JSON.stringify(this.failing.map((task) => [task.name, task.problem]))) {
      this.#emit("tasks", this.failing);
    }
    clearTimeout(this.#timer);
    const usual = this.running.length ? BUSY_POLL_MS : IDLE_POLL_MS;
    this.#timer = setTimeout(() => this.poll(), this.lostSince ? LOST_POLL_MS : usual);
  }

  #follow() {
    this.#stream?.close();
    if (document.hidden) return;
    const stream = (this.#stream = new EventSource(this.#api.keyed("events", { type: TYPES })));
    stream.addEventListener("open", () => this.#catchUp());
    stream.addEventListener("alert.raised", (event) => this.#alert(JSON.parse(event.data)));
    stream.addEventListener("alert.marked", (event) => {
      this.#emit("marked", JSON.parse(event.data).event);
      this.#countSoon();
    });
    stream.addEventListener("alert.held", (event) => this.#emit("held", JSON.parse(event.data).event));
    stream.addEventListener("track.ended", () => this.#emit("sighting"));
    stream.onerror = () => {
      if (!this.lostSince) this.poll();
      // The browser retries a lost connection itself, but not an error page, such as a proxy's.
      if (stream.readyState === stream.CLOSED) setTimeout(() => this.#follow(), RECONNECT_MS);
    };
  }

  /** Alerts that were raised while the tab was hidden. */
  async #catchUp() {
    const after = this.#position;
    const { alerts } = await this.#api.get("alerts", after === undefined ? { limit: 1 } : { after, limit: 1000 });
    this.#countSoon();
    this.#position ??= alerts[0]?.position ?? 0;
    if (after !== undefined) for (const alert of alerts) this.#alert(alert);
    this.#emit("resumed");
  }

  /** Once for a burst of events. A slow answer must not replace a later one. */
  #countSoon() {
    const recount = async () => {
      this.#counting = null;
      this.newAlerts = (await this.#api.get("alerts", { state: "new", limit: 1 }, this.#nextCount())).counts.new;
      this.#emit("counted");
    };
    this.#counting ??= setTimeout(() => recount().catch(unlessUnanswered), COUNT_MS);
  }

  #alert(alert) {
    if (alert.position <= this.#position) return;
    this.#position = alert.position;
    this.#emit("alert", alert);
    this.#countSoon();
  }

  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
