// Sends clips and photos, and shows how their indexing goes.
import { button, field, heading, linkButton } from "../components/controls.js";
import { formDialog } from "../components/dialog.js";
import { icon } from "../components/icons.js";
import { link } from "../lib/address.js";
import { h, refill } from "../lib/dom.js";
import { count, percent } from "../lib/words.js";

const LISTED = 200;

export async function uploadView(app, _, signal) {
  const { api, activity, me } = app;
  const { cameras } = await api.get("cameras", {}, signal);
  const camera = h("input", { list: "cameras", maxlength: 200, required: Boolean(me.areas), autocomplete: "off" });
  const start = h("input", {
    type: "datetime-local",
    step: 1,
    onfocus: () => (start.max = app.clock.field(Date.now())),
  });
  const options = () => ({ camera: camera.value.trim() || null, start: start.value || null });
  const picker = h("input.unseen", { type: "file", multiple: true, onchange: () => send(picker.files) });
  const jobs = h("ul.jobs");

  function send(files) {
    if (camera.reportValidity() && start.reportValidity()) for (const file of files) activity.upload(file, options());
    picker.value = "";
  }

  const zone = h(
    "label.drop",
    picker,
    icon("upload"),
    h("strong", "Choose clips or photos"),
    h("span.muted", "or drop them here, also as a zip"),
  );
  // A file that misses the zone would otherwise replace the page.
  const onDrag = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") send(event.dataTransfer.files);
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag, { signal });

  async function indexPath() {
    const submit = ({ path }) => api.send("POST", "jobs", { path, ...options() });
    const input = h("input", { name: "path", required: true, autofocus: true, placeholder: "/mnt/recordings" });
    await formDialog(
      { title: "Index files on the server", action: "Index", submit },
      field("Path of a file or folder", input, "The files stay where they are."),
    );
    await activity.poll();
  }

  function show() {
    const startup = activity.startup && { ...activity.startup, name: "The files given at the start", state: "running" };
    const rows = [...activity.uploads.map(uploadRow), ...[startup, ...activity.jobs].filter(Boolean).map(jobRow)];
    refill(jobs, rows.slice(0, LISTED));
  }

  activity.on("jobs", show, signal);
  activity.poll();
  show();
  const element = h(
    "div.page.narrow",
    heading(
      "Upload",
      "Everyone in the footage becomes searchable by description.",
      app.can("admin", true) && button("Files on the server", indexPath, { icon: "cases" }),
    ),
    h(
      "div.pair",
      field(
        "Camera",
        camera,
        me.areas ? "Choose one of your cameras." : "Optional. Otherwise it is named after the file.",
      ),
      field("Recorded at", start, `Optional, in ${app.clock.zone} time. Otherwise it is read from the file.`),
    ),
    h(
      "datalist",
      { id: "cameras" },
      cameras.map(({ name }) => h("option", { value: name })),
    ),
    zone,
    jobs,
  );
  return { element };
}

function row(name, state, fraction, failures, action) {
  return h(
    "li.card",
    h("div.row", h("div", h("strong", name), h("p.muted", state)), action),
    fraction !== null && h("progress", { value: fraction, "aria-label": name }),
    failures.map((text) => h("p.trouble", text)),
  );
}

function uploadRow({ name, fraction, problem }) {
  return problem
    ? row(name, "Not sent", null, [problem])
    : row(name, fraction ? `Sending: ${percent(fraction)}` : "Waiting to be sent", fraction, []);
}

function jobRow({ id, name, state, fraction, indexed, skipped, sightings, cameras, failures, passed_over }) {
  const found = count(sightings, "sighting");
  const states = {
    waiting: "Waiting to be indexed",
    running: `Indexing: ${percent(fraction)}, ${found} so far`,
    done: skipped && !indexed ? "It was indexed before" : `Done: ${found}`,
    failed: indexed || sightings ? `Partly done: ${found}` : "Failed",
  };
  const see = sightings > 0 && linkButton("See them", link("search", { camera: cameras }), { "data-key": id });
  const kinds = Object.entries(passed_over).map(([kind, number]) => `${kind} (${number})`);
  const said = states[state] + (kinds.length ? `. Passed over: ${kinds.join(", ")}` : "");
  return row(name, said, ["waiting", "running"].includes(state) ? fraction : null, failures, see);
}
