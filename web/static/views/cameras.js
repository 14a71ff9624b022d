// Every camera by area, with its health, and on the map.
import { cameraPicture, editCamera, followCameras, healthInWords, healthPill } from "../components/camera.js";
import { button, heading, linkButton } from "../components/controls.js";
import { CameraMap } from "../components/map.js";
import { empty } from "../components/notices.js";
import { link } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/words.js";

export async function camerasView(app, _, signal) {
  const { cameras: all, areas } = await app.api.get("cameras", {}, signal);
  const present = (each) => each.filter((camera) => !camera.removed);
  const [cameras, removed] = [present(all), all.filter((camera) => camera.removed)];
  const cards = new Map(cameras.map((camera) => [camera.name, card(app, camera)]));
  followCameras(app, all, signal, (fresh) => {
    const now = present(fresh);
    for (const camera of now) cards.get(camera.name)?.show(camera);
    const isSameList = now.length === cards.size && now.every(({ name }) => cards.has(name));
    if (!isSameList && !document.querySelector("dialog")) app.redraw();
  });

  const add = async () => (await editCamera(app, areas)) && app.redraw();
  const adding = app.can("admin", true) && button("Add a camera", add, { icon: "plus", kind: "primary" });
  const pins = cameras
    .filter((camera) => camera.location)
    .map(({ name, location }) => ({
      name,
      location,
      onChoose: () => (window.location.hash = link("camera", { name })),
    }));
  const map = new CameraMap(app.vocabulary.map);
  map.show({ pins });
  const byArea = cameras.toSorted((a, b) => !a.area - !b.area || (a.area ?? "").localeCompare(b.area ?? ""));
  const advice = adding ? "Add one by its RTSP address, or upload its recordings." : "An admin can add one.";
  const element = h(
    "div.page",
    heading("Cameras", cameras.length > 0 && count(cameras.length, "camera"), adding),
    cameras.length
      ? h(
          "div.cards",
          byArea.map((camera) => cards.get(camera.name).element),
        )
      : empty("cameras", "No cameras yet", advice),
    pins.length > 0 && h("section.stack.atlas", h("h2", "Map"), map.element),
    removed.length > 0 &&
      h(
        "details.removed",
        h("summary", `Footage of ${count(removed.length, "removed camera")}`),
        h(
          "div.row",
          removed.map(({ name }) => linkButton(name, link("search", { camera: name }), { icon: "search" })),
        ),
      ),
  );
  return { element };
}

function card(app, camera) {
  const [picture, pill, facts, health] = [cameraPicture(app), h("span"), h("p.muted"), h("div")];

  function show(now) {
    const drawn = { zone: now.zones, line: now.lines ?? {}, mask: now.masks };
    const counts = Object.entries(drawn).map(([kind, shapes]) => [Object.keys(shapes).length, kind]);
    picture.show(now);
    fill(pill, healthPill(app, now));
    fill(facts, [now.area ?? "No area", ...counts.filter(([n]) => n).map((each) => count(...each))].join(" · "));
    fill(health, healthInWords(app, now));
  }

  show(camera);
  const about = h("div.about", h("div.row", h("h2", camera.name), pill), facts, health);
  const href = link("camera", { name: camera.name });
  return { element: h("a.card.camera", { href }, picture.element, about), show };
}
