// A camera's picture, health and settings.
import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { editing } from "../lib/edits.js";
import { count, percent } from "../lib/words.js";
import { field } from "./controls.js";
import { formDialog } from "./dialog.js";
import { icon } from "./icons.js";

const STATES = {
  live: ["good", "Live"],
  connecting: ["unsure", "Connecting"],
  impaired: ["unsure", "Impaired"],
  down: ["bad", "Down"],
  ended: ["plain", "Ended"],
};

export function cameraPicture({ api }, camera) {
  const missing = h("span.missing", icon("cameras"), "No picture yet");
  if (!camera.has_picture) return missing;
  const src = api.keyed(path`cameras/${camera.name}/picture`);
  return h("img", { src, alt: "", loading: "lazy", onerror: ({ target }) => target.replaceWith(missing) });
}

export function healthPill({ health }) {
  const [kind, text] = STATES[health?.state] ?? ["plain", "Files only"];
  return h(`span.pill.${kind}`, text);
}

export function healthInWords({ clock }, { health }) {
  if (!health) return null;
  const facts = [
    `Since ${clock.moment(health.since)}`,
    health.dropped_frames && `${percent(health.dropped_frames / health.frames)} of frames dropped`,
    health.reconnects && count(health.reconnects, "reconnection"),
  ];
  return [h("p.muted", facts.filter(Boolean).join(" · ")), health.problem && h("p.trouble", health.problem)];
}

export async function loadCamera(api, { name }) {
  return (await api.get("cameras")).cameras.find((camera) => camera.name === name);
}

/** Adds a camera, or changes the one given. Promises whether it was saved. */
export function editCamera({ api, can }, areas, camera = null) {
  const text = (name, value, more) => h("input", { name, value, autocomplete: "off", spellcheck: "false", ...more });
  const number = String.raw`\s*-?\d+(\.\d+)?\s*`;
  const change = camera && editing(api, "PATCH", path`cameras/${camera.name}`, camera, () => loadCamera(api, camera));

  function submit({ name, url, sub_url, area, location, clips }) {
    const settings = { location: location.trim() ? location.split(",").map(Number) : null, clips: Boolean(clips) };
    if (can("admin", true))
      for (const [key, value] of Object.entries({ url, sub_url, area })) settings[key] = value.trim() || null;
    return camera ? change(settings) : api.send("POST", "cameras", { name, ...settings });
  }

  return formDialog(
    { title: camera ? `Settings of ${camera.name}` : "Add a camera", action: camera ? "Save" : "Add camera", submit },
    !camera &&
      field("Name", text("name", "", { required: true, maxlength: 200, autofocus: true, placeholder: "lobby" })),
    can("admin", true) && [
      field(
        "Address",
        text("url", camera?.url, { placeholder: "rtsp://user:password@host/stream" }),
        "Leave it empty for a camera whose footage you upload.",
      ),
      field(
        "Sub-stream",
        text("sub_url", camera?.sub_url, { placeholder: "rtsp://user:password@host/stream2" }),
        "Optional. Finding people in the camera's small stream takes less CPU.",
      ),
      field(
        "Area",
        text("area", camera?.area, { list: "areas", placeholder: "downtown/station" }),
        "Optional. A slash puts one area inside another.",
      ),
      h(
        "datalist",
        { id: "areas" },
        areas.map((value) => h("option", { value })),
      ),
    ],
    field(
      "Latitude, longitude",
      text("location", camera?.location?.join(", "), { pattern: `${number},${number}`, placeholder: "52.52, 13.40" }),
      "Optional. It puts the camera on the map.",
    ),
    h(
      "label.check",
      h("input", { type: "checkbox", name: "clips", checked: camera?.clips ?? true }),
      "Keep a short clip of each live sighting",
    ),
  );
}
