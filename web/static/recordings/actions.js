// What can be done about an open sighting's footage: correct its time, go to its recording, or erase it.
import { button, field, linkButton } from "../components/controls.js";
import { formDialog } from "../components/dialog.js";
import { link } from "../lib/address.js";
import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { momentInput, offerUndo, patch } from "./changes.js";
import { eraseSighting } from "./erase.js";

const made = new WeakMap();

/** It gives the same element each time, since its buttons wait for the recording. */
export function sightingActions(app, sighting) {
  if (made.has(sighting)) return made.get(sighting);
  const erase = () => eraseSighting(app, sighting);
  const element = h(
    "div.footage-actions",
    sighting.recording &&
      linkButton("Its recording", link("recordings", { id: sighting.recording }), quiet("recordings")),
    app.can("admin", true) && button("Erase", erase, quiet("trash")),
  );
  if (sighting.recording && app.can("operator")) {
    const add = (recording) => element.prepend(...timeButtons(app, sighting, recording));
    app.api.get(path`recordings/${sighting.recording}`).then(add);
  }
  made.set(sighting, element);
  return element;
}

const quiet = (icon) => ({ icon, kind: "quiet" });

function timeButtons(app, sighting, recording) {
  if (!recording.may.includes("change_start")) return [];
  const undo = async () => {
    const changed = await patch(app, recording, { undo_start: true });
    app.redraw();
    offerUndo(app, `${recording.name} begins on ${app.clock.moment(changed.start)} again.`, recording, changed);
  };
  const correct = () => correctTime(app, sighting, recording);
  return [
    button("Correct the time", correct, recording.start_is_guess ? { icon: "clock" } : quiet("clock")),
    ...(recording.start_before_correction ? [button("Undo the time's correction", undo, quiet("refresh"))] : []),
  ];
}

async function correctTime(app, sighting, recording) {
  const { api, clock } = app;
  const input = momentInput(clock, {
    name: "start",
    required: true,
    autofocus: true,
    value: clock.field(sighting.start),
  });
  const submit = (fields) => api.send("PUT", path`sightings/${sighting.id}/start`, fields);
  const hint = "Everyone else in the same file moves with it.";
  const asking = field(`When this person appeared, in ${clock.zone} time`, input, hint);
  if (!(await formDialog({ title: "Correct the time", action: "Save", submit }, asking))) return;
  app.redraw();
  offerUndo(app, "Corrected the time.", recording, await api.get(path`recordings/${recording.id}`));
}
