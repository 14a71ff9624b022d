// The whole frame of a sighting, shown beside its tile while the pointer rests there.
import { media, path } from "../lib/api.js";
import { h, latest, pause } from "../lib/dom.js";
import { outline } from "./outline.js";

const REST_MS = 250;
const LONGEST_PX = 440;
const GAP_PX = 10;

export function previews(app, signal) {
  const next = latest(signal);
  for (const type of ["scroll", "keydown", "pointerdown", "hashchange"])
    addEventListener(type, next, { signal, passive: true });

  async function show(tile, id) {
    const resting = next();
    await pause(REST_MS, resting);
    const sighting = await app.api.get(path`sightings/${id}`, {}, resting).catch(() => null);
    if (!sighting?.frame || !tile.isConnected) return;
    const scale = LONGEST_PX / Math.max(...sighting.size);
    const [width, height] = sighting.size.map((side) => side * scale);
    const near = tile.getBoundingClientRect();
    const left = near.right + GAP_PX + width < innerWidth ? near.right + GAP_PX : near.left - GAP_PX - width;
    const top = Math.max(GAP_PX, Math.min(near.top, innerHeight - height - GAP_PX));
    const css = { left: `${Math.max(left, 0)}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` };
    const picture = h("img", { src: media(sighting.frame, { size: 2 * LONGEST_PX }), alt: "" });
    const element = h(
      "div.preview",
      { css, "aria-hidden": true },
      picture,
      outline(sighting.size, sighting.box).element,
    );
    picture.addEventListener("load", () => document.body.append(element), { signal: resting });
    resting.addEventListener("abort", () => {
      picture.removeAttribute("src");
      element.remove();
    });
  }

  return (tile, id) => {
    tile.addEventListener("pointerenter", (event) => event.pointerType === "mouse" && show(tile, id));
    tile.addEventListener("pointerleave", next);
  };
}
