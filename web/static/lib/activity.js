// What goes on whichever view is shown. It emits "alert", "sighting", "jobs" when uploads or indexing move on,
// and "tasks" when the server's failing background tasks change.

const BUSY_POLL_MS = 700;
const IDLE_POLL_MS = 10_000;
const RECONNECT_MS = 5000;

export class Activity extends EventTarget {
  jobs = [];
  startup = null;
  failing = [];
  /** Files that are not jobs yet: `{ name, fraction, problem }`. */
  uploads = [];
  #api;
  #sending = Promise.resolve();
  #timer;
  #stream;
  #position;

  constructor(api) {
    super();
    this.#api = api;
    // A browser has six connections to a server, which the streams of hidden tabs would use up.
    document.addEventListener("visibilitychange", () => this.#follow());
    addEventListener("beforeunload", (event) => this.uploads.some((each) => !each.problem) && event.preventDefault());
    this.#follow();
    this.poll();
  }

  on(type, listener, signal) {
    this.addEventListener(type, (event) => listener(event.detail), { signal });
  }

  /** The progress of everything that is being indexed or waits to be. */
  get running() {
    return [this.startup, ...this.jobs.filter((job) => ["waiting", "running"].includes(job.state))].filter(Boolean);
  }

  upload(file, options) {
    const upload = { name: file.name, fraction: 0, problem: null };
    const report = (change) => this.#emit("jobs", Object.assign(upload, change));
    this.uploads.push(upload);
    report({});
    this.#sending = this.#sending.then(async () => {
      try {
        this.jobs.unshift(await this.#api.upload(file, options, (fraction) => report({ fraction })));
        this.uploads.splice(this.uploads.indexOf(upload), 1);
        await this.poll();
      } catch (error) {
        report({ problem: error.message });
      }
    });
  }

  async poll() {
    const before = JSON.stringify([this.jobs, this.startup]);
    const failing = JSON.stringify(this.failing.map((task) => [task.name, task.problem]));
    // A server that is away is asked again, and the next thing that the user does reports it.
    Object.assign(this, await this.#api.get("jobs").catch(() => ({})));
    if (this.running.length || before !== JSON.stringify([this.jobs, this.startup])) this.#emit("jobs");
    if (failing !== JSON.stringify(this.failing.map((task) => [task.name, task.problem]))) {
      this.#emit("tasks", this.failing);
    }
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.poll(), this.running.length ? BUSY_POLL_MS : IDLE_POLL_MS);
  }

  #follow() {
    this.#stream?.close();
    if (document.hidden) return;
    const stream = (this.#stream = new EventSource(
      this.#api.keyed("events", { type: ["alert.raised", "track.ended"] }),
    ));
    stream.addEventListener("open", () => this.#catchUp());
    stream.addEventListener("alert.raised", (event) => this.#alert(JSON.parse(event.data)));
    stream.addEventListener("track.ended", () => this.#emit("sighting"));
    // The browser retries a lost connection itself, but not an error page, such as a proxy's.
    stream.onerror = () => stream.readyState === stream.CLOSED && setTimeout(() => this.#follow(), RECONNECT_MS);
  }

  /** Alerts that were raised while the tab was hidden. */
  async #catchUp() {
    const after = this.#position;
    const { alerts } = await this.#api.get("alerts", after === undefined ? { limit: 1 } : { after, limit: 1000 });
    if (after === undefined) this.#position ??= alerts[0]?.position ?? 0;
    else for (const alert of alerts) this.#alert(alert);
  }

  #alert(alert) {
    if (alert.position <= this.#position) return;
    this.#position = alert.position;
    this.#emit("alert", alert);
  }

  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
