// Every camera by area, with its health, and on the map.
import { cameraPicture, editCamera, healthInWords, healthPill } from "../components/camera.js";
import { button, heading } from "../components/controls.js";
import { CameraMap } from "../components/map.js";
import { empty } from "../components/notices.js";
import { link } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/words.js";

const POLL_MS = 3000;

export async function camerasView(app, _, signal) {
  const { cameras, areas } = await app.api.get("cameras", {}, signal);
  const cards = new Map(cameras.map((camera) => [camera.name, card(app, camera)]));
  const timer = setInterval(async () => {
    const fresh = document.hidden ? null : await app.api.get("cameras", {}, signal).catch(() => null);
    for (const camera of fresh?.cameras ?? []) cards.get(camera.name)?.show(camera);
  }, POLL_MS);
  signal.addEventListener("abort", () => clearInterval(timer));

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
  );
  return { element };
}

function card(app, camera) {
  const [picture, pill, health] = [h("div.view"), h("span"), h("div")];
  let hadPicture = null;

  function show(now) {
    if (hadPicture !== now.has_picture) fill(picture, cameraPicture(app, now));
    hadPicture = now.has_picture;
    fill(pill, healthPill(now));
    fill(health, healthInWords(app, now));
  }

  show(camera);
  const zones = Object.keys(camera.zones).length;
  const facts = [
    camera.area ?? "No area",
    zones && count(zones, "zone"),
    camera.masks.length && count(camera.masks.length, "mask"),
  ];
  const about = h(
    "div.about",
    h("div.row", h("h2", camera.name), pill),
    h("p.muted", facts.filter(Boolean).join(" · ")),
    health,
  );
  return { element: h("a.card.camera", { href: link("camera", { name: camera.name }) }, picture, about), show };
}
