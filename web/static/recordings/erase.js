// Erases a sighting or a stretch of time for good, and says what stays.
import { field, select } from "../components/controls.js";
import { formDialog, plainDialog } from "../components/dialog.js";
import { warning } from "../components/notices.js";
import { address, link, setAddress } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { momentInput } from "./changes.js";

const ALWAYS_STAYS = [
  "Other sightings of the same person, and the clips of others who were in view with them.",
  "Backups, exports and notifications that were made before, and whatever a camera or recorder keeps.",
];

export async function eraseStretch(app) {
  const { api, clock } = app;
  const { cameras } = await api.get("cameras");
  const names = cameras.map(({ name }) => [name, name]);
  const submit = async ({ camera, since, until }) => {
    const due = await api.send("POST", "erasures", { camera: camera || null, since, until, preview: true });
    return { due, scope: { camera: camera || null, since: due.since, until: due.until } };
  };
  const chosen = await formDialog(
    { title: "Erase a stretch of time", action: "Continue", submit },
    field("Camera", select([...names, ["", "Every camera"]], { name: "camera", autofocus: true })),
    field("From", momentInput(clock, { name: "since", required: true })),
    field("To", momentInput(clock, { name: "until", required: true }), `In ${clock.zone} time.`),
  );
  if (!chosen) return;
  const { due, scope } = chosen;
  const what = `Everyone whom ${scope.camera ?? "any camera"} saw, ${clock.span(due.since, due.until)}`;
  await erase(app, scope, due, `Erase ${count(due.sightings, "sighting")}?`, what);
}

export async function eraseSighting(app, { id, camera, start }) {
  const due = await app.api.send("POST", "erasures", { sighting: id, preview: true });
  const what = `This person, as ${camera} saw them on ${app.clock.moment(start)}`;
  await erase(app, { sighting: id }, due, "Erase this sighting?", what);
}

async function erase(app, scope, due, title, what) {
  const done = await formDialog(
    { title, action: "Erase for good", kind: "danger", submit: () => app.api.send("POST", "erasures", scope) },
    h(
      "p",
      `${what}: their pictures, clips, descriptions, labels and alerts. Neither a backup nor indexing undoes this.`,
    ),
    due.unexplained > 0 && h("p", `It also erases ${count(due.unexplained, "picture")} of unexplained movement.`),
    due.in_cases > 0 && warning(`This takes ${count(due.in_cases, "sighting")} out of a case.`),
    h(
      "p.muted",
      "An upload is deleted with its last sighting. No other file is changed. You are told next what stays.",
    ),
  );
  if (!done) return;
  // The view is drawn anew, without the sighting that was open.
  const { view, parameters } = address();
  parameters.delete("open");
  setAddress(link(view, Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name)]))));
  app.redraw();
  const stays = [
    ...done.uploads_kept.map((file) => [named(file), ", an upload. Remove its recordings to delete it."]),
    ...done.originals_kept.map((file) => [named(file), ", which passerby never changes or deletes."]),
    ...ALWAYS_STAYS,
  ];
  await plainDialog(
    `Erased ${count(done.sightings, "sighting")}`,
    h(
      "div.stack",
      done.uploads_removed.length > 0 && h("p", `Deleted the upload ${done.uploads_removed.map(nameOf).join(", ")}.`),
      h("h3", "What stays"),
      h(
        "ul.stays",
        stays.map((words) => h("li", words)),
      ),
    ),
  );
}

const nameOf = (file) => file.split("/").at(-1);
const named = (file) =>
  h("a", { href: link("recordings", { name: file.split("/").slice(-2).join("/") }) }, nameOf(file));
