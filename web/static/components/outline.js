// A box drawn over a picture or video that is fitted into the same frame.
import { set, svg } from "../lib/dom.js";

export function outline([width, height], box) {
  const rects = [svg("rect.halo"), svg("rect")];
  const element = svg("svg.outline", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": true }, rects);

  /** Null hides it. */
  function move(to) {
    const [x, y, right, bottom] = to ?? [0, 0, 0, 0];
    for (const rect of rects) set(rect, { x, y, width: right - x, height: bottom - y, rx: width / 300 });
  }

  move(box);
  return { element, move };
}
