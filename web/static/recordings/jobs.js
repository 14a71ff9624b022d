// The files that are being sent and indexed, and those that were not.
import { button, iconButton, linkButton } from "../components/controls.js";
import { warning } from "../components/notices.js";
import { isOpen } from "../lib/activity.js";
import { link } from "../lib/address.js";
import { path } from "../lib/api.js";
import { changeCheck, h, refill, set } from "../lib/dom.js";
import { count, percent } from "../lib/words.js";
import { steadyRows } from "./rows.js";

const LISTED = 200;
/** A job names no more recordings than this. */
const NAMED = 100;

const namedFor = (name, key) => (text) => ({ "aria-label": `${text} ${name}`, "data-key": key });

export function jobList(app, signal) {
  const { api, activity } = app;
  const { uploads } = activity;
  const [summary, list] = [h("div.stack.unsent"), h("ul.jobs")];
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: recover });
  const showRows = steadyRows(list, { keyOf: (row) => `${row.key} ${row.shape}`, make, update });
  const haveCountsChanged = changeCheck();

  function recover() {
    const files = [...picker.files];
    const others = files.length - uploads.recover(files);
    if (others > 0) app.toast(`Left out ${count(others, "file")} that had not been waiting to be sent.`);
    picker.value = "";
  }

  const steer = (method, route) => api.send(method, route).finally(() => activity.poll());
  const cancelJob = (job) => steer("DELETE", path`jobs/${job.id}`);

  async function cancelAll() {
    uploads.cancel(uploads.underWay);
    // The newest first, so that none starts meanwhile. One may have ended by itself.
    const own = activity.jobs.filter((job) => isOpen(job) && uploads.canResend(job));
    for (const job of own) await cancelJob(job).catch((error) => error.code === "conflict" || Promise.reject(error));
  }

  function uploadRow(upload) {
    const { key, name, fraction, problem, file } = upload;
    const named = namedFor(name, key);
    const actions = () =>
      problem
        ? [
            file
              ? button("Retry", () => uploads.retry([upload]), named("Retry"))
              : button("Choose again", () => picker.click(), named("Choose again")),
            iconButton("close", `Dismiss ${name}`, () => uploads.dismiss([upload])),
          ]
        : button("Cancel", () => uploads.cancel([upload]), named("Cancel"));
    const state = problem ? "Not sent" : fraction ? `Sending: ${percent(fraction)}` : "Waiting to be sent";
    const failures = problem ? [problem] : [];
    return { key, shape: problem, name, state, fraction: problem ? null : fraction, failures, actions };
  }

  function jobRow(job) {
    const { id, name, fraction, failures, recordings, sightings } = job;
    const named = namedFor(name, id);
    const hasStopped = ["failed", "cancelled"].includes(job.state);
    const resend = uploads.canResend(job) && (() => uploads.resend(job));
    const retry = hasStopped && (job.can_retry ? () => steer("POST", path`jobs/${id}/retry`) : resend);
    const recording = recordings.length < NAMED ? recordings : job.upload;
    const all = recordings.length === 1 ? { id: recordings[0] } : { name: job.upload ?? (id && name) };
    const actions = () => [
      sightings > 0 && recording && linkButton("See them", link("search", { recording })),
      recordings.length > 0 && linkButton("Details", link("recordings", all), { kind: "quiet" }),
      id && isOpen(job) && button("Cancel", () => cancelJob(job), named("Cancel")),
      retry && button("Retry", retry, named("Retry")),
    ];
    const shape = JSON.stringify([job.state, Boolean(retry), sightings > 0, recordings.length, failures]);
    return { key: id, shape, name, state: inWords(job), fraction: isOpen(job) ? fraction : null, failures, actions };
  }

  function summarise() {
    const stopped = uploads.pending.filter((upload) => upload.problem);
    const counts = [uploads.underWay.length, stopped.length, uploads.lost.length];
    if (!haveCountsChanged(counts.join())) return;
    const [underWay, unsent, lost] = counts;
    const all = (text, onclick) => button(text, onclick, { "data-key": text });
    const retryAll = () => uploads.retry(stopped.filter((upload) => upload.file));
    refill(
      summary,
      unsent > 0 &&
        warning(
          h("strong", `${count(unsent, "file was", "files were")} not sent. `),
          lost > 0 && "Choose the same files again, and only those that are missing are sent.",
          h(
            "div.row",
            lost > 0 && all("Choose them again", () => picker.click()),
            unsent > lost && all("Retry all", retryAll),
            all("Dismiss all", () => uploads.dismiss(stopped)),
          ),
        ),
      underWay > 1 && h("div.row", h("p.muted", `${count(underWay, "file")} to send`), all("Cancel all", cancelAll)),
    );
  }

  function show() {
    const startup = activity.startup && { ...activity.startup, name: "The files given at the start", state: "running" };
    const jobs = [startup, ...activity.jobs].filter(Boolean);
    summarise();
    showRows([...uploads.pending.slice(0, LISTED).map(uploadRow), ...jobs.slice(0, LISTED).map(jobRow)]);
  }

  activity.on("jobs", show, signal);
  show();
  return [summary, picker, list];
}

function make({ name, fraction, failures, actions }) {
  return h(
    "li.card",
    h("div.row", h("div", h("strong", name), h("p.muted")), h("div.row", actions())),
    fraction !== null && h("progress", { "aria-label": name }),
    failures.map((text) => h("p.trouble", text)),
  );
}

function update(row, { state, fraction }) {
  row.querySelector(".muted").textContent = state;
  if (fraction !== null) set(row.querySelector("progress"), { value: fraction });
}

function inWords({ state, fraction, indexed, skipped, sightings, recordings, passed_over }) {
  const found = count(sightings, "sighting");
  const states = {
    waiting: "Waiting to be indexed",
    running: `Indexing: ${percent(fraction)}, ${found} so far`,
    done: skipped && !indexed ? "It was indexed before" : `Done: ${found}`,
    failed: indexed || sightings ? `Partly done: ${found}` : "Failed",
    cancelled: recordings.length ? `Cancelled. What was read stays until you remove it: ${found}` : "Cancelled",
  };
  const kinds = Object.entries(passed_over).map(([kind, number]) => `${kind} (${number})`);
  return states[state] + (kinds.length ? `. Passed over: ${kinds.join(", ")}` : "");
}
