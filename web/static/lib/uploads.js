// Sends files one after another. The tab notes those that have not arrived, so that it can name them after a reload.

const RELOADED = "The page was reloaded before it was sent.";

/** Each of `pending` has a `key`, `name`, `size`, `options`, `fraction` and `file`, and once stopped a `problem`. */
export class Uploads {
  pending = [];
  #api;
  #noteKey;
  #onChange;
  #onJob;
  #sending = null;
  #count = 0;
  /** By job, for one that fails and has to be sent again. */
  #sent = new Map();

  constructor(api, owner, { onChange, onJob }) {
    [this.#api, this.#onChange, this.#onJob] = [api, onChange, onJob];
    this.#noteKey = `passerby uploads ${location.pathname} ${owner}`;
    for (const noted of JSON.parse(sessionStorage.getItem(this.#noteKey)) ?? []) {
      this.#append({ ...noted, file: null, problem: noted.problem ?? RELOADED });
    }
    addEventListener("beforeunload", (event) => this.underWay.length && event.preventDefault());
  }

  get underWay() {
    return this.pending.filter((upload) => !upload.problem);
  }

  /** A page cannot keep hold of a file over a reload, so these have to be chosen again. */
  get lost() {
    return this.pending.filter((upload) => !upload.file);
  }

  add(files, options) {
    const chosen = new Set(files.map(identity));
    this.pending = this.pending.filter((upload) => !upload.problem || !chosen.has(identity(upload)));
    for (const file of files) this.#append({ name: file.name, size: file.size, options, file, problem: null });
    this.#changed();
  }

  /** Sends those of the files that were lost, with the camera and time that they had. Gives their number. */
  recover(files) {
    const chosen = new Map(files.map((file) => [identity(file), file]));
    const found = this.lost.filter((upload) => chosen.has(identity(upload)));
    for (const upload of found) upload.file = chosen.get(identity(upload));
    this.retry(found);
    return found.length;
  }

  retry(uploads) {
    for (const upload of uploads) Object.assign(upload, { problem: null, fraction: 0 });
    this.#changed();
  }

  cancel(uploads) {
    for (const upload of uploads) upload.problem = "Cancelled.";
    if (uploads.includes(this.#sending?.upload)) this.#sending.stop.abort();
    this.#changed();
  }

  dismiss(uploads) {
    const gone = new Set(uploads);
    this.pending = this.pending.filter((upload) => !gone.has(upload));
    this.#changed();
  }

  canResend(job) {
    return this.#sent.has(job.id);
  }

  resend(job) {
    const { file, options } = this.#sent.get(job.id);
    this.#sent.delete(job.id);
    this.add([file], options);
  }

  #append(upload) {
    this.pending.push({ ...upload, key: `upload ${this.#count++}`, fraction: 0 });
  }

  #changed() {
    const noted = this.pending.map(({ name, size, options, problem }) => ({ name, size, options, problem }));
    try {
      sessionStorage.setItem(this.#noteKey, JSON.stringify(noted));
    } catch {
      // Tens of thousands do not fit. They are sent all the same, and leaving the page still asks first.
    }
    this.#onChange();
    const [next] = this.underWay;
    if (next && !this.#sending) this.#send(next);
  }

  async #send(upload) {
    const stop = new AbortController();
    const onProgress = (fraction) => this.#onChange(Object.assign(upload, { fraction }));
    this.#sending = { upload, stop };
    try {
      const job = await this.#api.upload(upload.file, upload.options, onProgress, stop.signal);
      this.#sent.set(job.id, upload);
      this.pending = this.pending.filter((other) => other !== upload);
      this.#onJob(job);
    } catch (error) {
      if (!stop.signal.aborted) upload.problem = error.message;
    }
    this.#sending = null;
    this.#changed();
  }
}

const identity = ({ name, size }) => `${size} ${name}`;
