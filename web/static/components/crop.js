// A picture of a person, whole, in a frame of any shape. A blurred copy fills the rest.
import { media } from "../lib/api.js";
import { h } from "../lib/dom.js";

// A few pixels, stretched, look blurred and cost far less than a filter on each of thousands of tiles.
const BACKDROP = { width: 2, height: 5 };

export function crop(src, alt = "", loading = "lazy") {
  const backdrop = h("canvas", { ...BACKDROP, "aria-hidden": true });

  function onload() {
    const context = backdrop.getContext("2d", { willReadFrequently: true });
    context.imageSmoothingQuality = "high";
    context.drawImage(picture, 0, 0, backdrop.width, backdrop.height);
  }

  const picture = h("img", { loading, src, alt, onload });
  return h("span.crop", backdrop, picture);
}

/** A sighting's thumbnail, as the button that opens it. */
export function cropButton(name, { thumbnail }, onclick, attributes = {}) {
  return h("button", { type: "button", "aria-label": `Open ${name}`, onclick, ...attributes }, crop(media(thumbnail)));
}
