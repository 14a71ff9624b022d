// One camera: its health and settings, and the shapes drawn on its picture.
import {
  cameraPicture,
  editCamera,
  followCameras,
  healthInWords,
  healthPill,
  loadCamera,
  turnCamera,
} from "../components/camera.js";
import { button, heading, iconButton, linkButton } from "../components/controls.js";
import { confirmRemoval } from "../components/dialog.js";
import { empty, note } from "../components/notices.js";
import { shapeEditor } from "../components/shapes.js";
import { link } from "../lib/address.js";
import { path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";

export async function cameraView(app, parameters, signal) {
  const { api } = app;
  const { cameras, areas } = await api.get("cameras", {}, signal);
  const among = (all) => all.find(({ name }) => name === parameters.get("name"));
  let camera = among(cameras);
  const sightings = camera && linkButton("Its sightings", link("search", { camera: camera.name }), { icon: "search" });
  if (!camera || camera.removed) {
    const [title, advice] = camera
      ? ["This camera was removed", "Its footage can still be searched."]
      : ["There is no such camera", "It may have been removed."];
    const notice = empty("cameras", title, advice, sightings, linkButton("See all cameras", link("cameras")));
    return { element: h("div.page", heading(camera?.name ?? "Camera"), notice) };
  }
  const [picture, about, health] = [cameraPicture(app), h("span"), h("div")];
  const editor = shapeEditor(app, camera, picture.element);

  function show(now) {
    if (!now || now.removed) return app.redraw();
    camera = now;
    picture.show(now);
    editor.show(now);
    fill(about, healthPill(app, now), " ", [now.area, now.url].filter(Boolean).join(" · "));
    fill(health, healthInWords(app, now));
  }

  async function remove() {
    const consequence = "It is no longer followed, and its settings are forgotten. Its sightings stay, in its area.";
    const submit = () => api.send("DELETE", path`cameras/${camera.name}`);
    if (await confirmRemoval(`Remove ${camera.name}?`, consequence, submit)) location.hash = link("cameras");
  }

  show(camera);
  followCameras(app, cameras, signal, (all) => show(among(all)));
  // Read afresh, since saving a shape a moment ago may have fixed its turn.
  const change = async () => (await editCamera(app, areas, await loadCamera(api, camera))) && app.redraw();
  const turn = async () => (await turnCamera(app, await loadCamera(api, camera))) && app.redraw();
  const managing = camera.in_config
    ? button("Turn", turn, { icon: "refresh" })
    : [button("Settings", change, { icon: "filters" }), iconButton("trash", "Remove the camera", remove)];
  const element = h(
    "div.page",
    heading(camera.name, about, sightings, app.can("admin") && managing),
    health,
    h("div.columns", editor.canvas, editor.panel),
    app.can("admin") &&
      camera.in_config &&
      note("The config file names this camera, so its other settings are changed there."),
  );
  return { element };
}
