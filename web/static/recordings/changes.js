// The dialogs that put recordings right, read them again and remove them. Each promises whether it did.
import { field } from "../components/controls.js";
import { formDialog } from "../components/dialog.js";
import { warning } from "../components/notices.js";
import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";

/** For a moment at which footage may have been made. */
export function momentInput(clock, attributes = {}) {
  const input = h("input", { type: "datetime-local", step: 1, min: "1800-01-01T00:00", ...attributes });
  const limit = () => (input.max = clock.field(Date.now()));
  input.addEventListener("focus", limit);
  limit();
  return input;
}

/** Gives the field and its `input`. It offers the cameras that there are, and takes a new name too. */
export async function cameraField({ api }, hint, attributes = {}) {
  const { cameras } = await api.get("cameras");
  const input = h("input", { name: "camera", list: "cameras", maxlength: 200, autocomplete: "off", ...attributes });
  const options = cameras.map(({ name }) => h("option", { value: name }));
  return { input, element: h("div", field("Camera", input, hint), h("datalist", { id: "cameras" }, options)) };
}

export const patch = ({ api }, { id }, body) => api.send("PATCH", path`recordings/${id}`, body);
const cameraHint = ({ me }) => (me.areas ? "Choose one of your cameras." : "Choose one, or type a new name.");

export async function changeRecording(app, recording) {
  const { clock } = app;
  const { name, may, start, start_before_correction: first } = recording;
  const asked = { value: recording.camera, required: true, disabled: !may.includes("change_camera") };
  const camera = await cameraField(app, asked.disabled ? "Only an admin can change it." : cameraHint(app), asked);
  const time = momentInput(clock, { value: clock.field(start), required: true });
  const undo = h("input", { type: "checkbox", onchange: () => (time.disabled = undo.checked) });
  const shown = time.value;
  time.disabled = !may.includes("change_start");
  (asked.disabled ? time : camera.input).autofocus = true;

  function submit() {
    const changes = {
      ...(camera.input.value.trim() !== recording.camera && { camera: camera.input.value }),
      ...(undo.checked ? { undo_start: true } : time.value !== shown && { start: time.value }),
    };
    return Object.keys(changes).length > 0 && patch(app, recording, changes);
  }

  const changed = await formDialog(
    { title: `Change ${name}`, action: "Save", submit },
    camera.element,
    field(`When it begins, in ${clock.zone} time`, time, "Everyone in it moves with it. It is not read again."),
    first && !time.disabled && h("label.check", undo, `Undo the correction, and go back to ${clock.moment(first)}`),
  );
  if (changed) offerUndo(app, `Changed ${name}.`, recording, changed);
  return changed;
}

export function offerUndo(app, text, before, after) {
  const time = before.start_before_correction ? { start: before.start } : { undo_start: true };
  const back = {
    ...(before.camera !== after.camera && { camera: before.camera }),
    ...(before.start !== after.start && time),
  };
  const onclick = () => patch(app, before, back).then(app.redraw);
  app.toast(text, { action: Object.keys(back).length > 0 && { text: "Undo", onclick } });
}

export async function moveRecordings(app, recordings) {
  const camera = await cameraField(app, cameraHint(app), { required: true, autofocus: true });
  const submit = (fields) => app.api.send("PATCH", "recordings", { ...fields, recordings: idsOf(recordings) });
  return formDialog({ title: `Change the camera of ${inWords(recordings)}`, action: "Save", submit }, camera.element);
}

export async function indexAgain({ api, activity }, { id, name, state }) {
  const submit = () => api.send("POST", path`recordings/${id}/index`).then(() => activity.poll());
  const [title, what] =
    state === "indexed"
      ? [
          `Index ${name} again?`,
          "It is read with the masks and models in use now, and its sightings are replaced. Those that are in a case, " +
            "marked or labelled stay, and so do its camera and any time that was set.",
        ]
      : [`Finish indexing ${name}?`, "It goes on from where it stopped."];
  return formDialog({ title, action: "Index", submit }, h("p", what));
}

export async function removeRecordings(app, recordings) {
  const send = (preview) => app.api.send("POST", "removals", { recordings: idsOf(recordings), preview });
  const due = await send(true);
  const uses = [
    due.in_cases && `${count(due.in_cases, "sighting")} in a case`,
    due.labelled && count(due.labelled, "example for teaching", "examples for teaching"),
    due.alerted && `the alerts of ${count(due.alerted, "sighting")}`,
  ].filter(Boolean);
  const deleted = due.uploads_removed.length;
  const done = await formDialog(
    { title: `Remove ${inWords(recordings)}?`, action: "Remove", kind: "danger", submit: () => send(false) },
    h("p", `${count(due.sightings, "sighting")} will go, and that time no longer counts as searched.`),
    uses.length > 0 && warning(`This includes ${uses.join(", ")}.`),
    deleted > 0 && h("p", `${count(deleted, "uploaded file is", "uploaded files are")} deleted from the server.`),
    due.uploads_kept.map((name) => h("p", `The upload ${name} stays until all of its recordings are removed.`)),
    due.originals_kept > 0 &&
      h("p", "Files that were indexed where they lie are not deleted, and can be indexed again."),
  );
  if (done) app.toast(`Removed ${inWords(recordings)}.`);
  return done;
}

const idsOf = (recordings) => recordings.map(({ id }) => id);
const inWords = (recordings) => (recordings.length > 1 ? count(recordings.length, "recording") : recordings[0].name);
