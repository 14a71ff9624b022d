// Sends clips and photos, and shows how their indexing goes.
import { button, field, heading } from "../components/controls.js";
import { formDialog } from "../components/dialog.js";
import { icon } from "../components/icons.js";
import { h } from "../lib/dom.js";
import { cameraField, momentInput } from "../recordings/changes.js";
import { jobList } from "../recordings/jobs.js";

export async function uploadView(app, _, signal) {
  const { api, activity, me } = app;
  const hint = me.areas ? "Choose one of your cameras." : "Optional. Otherwise it is taken from the file's name.";
  const camera = await cameraField(app, hint, { required: Boolean(me.areas) });
  const start = momentInput(app.clock);
  const options = () => ({ camera: camera.input.value.trim() || null, fallback_start: start.value || null });
  const picker = h("input.unseen", { type: "file", multiple: true, onchange: () => send([...picker.files]) });

  function send(files) {
    if (camera.input.reportValidity() && start.reportValidity()) {
      activity.uploads.add(files, { ...options(), fallback_is_guess: files.length > 1 });
      start.value = ""; // The next file is hardly of the same moment.
    }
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
    if (event.type === "drop") send([...event.dataTransfer.files]);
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

  activity.poll();
  const element = h(
    "div.page.narrow",
    heading(
      "Upload",
      "Everyone in the footage becomes searchable by description.",
      app.can("admin", true) && button("Files on the server", indexPath, { icon: "cases" }),
    ),
    h(
      "div.pair",
      camera.element,
      field("Recorded at", start, `Optional, in ${app.clock.zone} time. A file that carries its own time keeps that.`),
    ),
    zone,
    jobList(app, signal),
  );
  return { element };
}
