// Draws a box on the frame that the player shows, and searches for the clothing inside it.
import { button } from "../components/controls.js";
import { outline } from "../components/outline.js";
import { link } from "../lib/address.js";
import { path } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";

const HINT = "Drag a box around one person, from head to foot. Arrow keys move it, and with Shift they resize it.";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEPS_ACROSS = 80;

/** Null while the picture is the still of the best view. A clip's address says when it begins. */
function timeShown(screen) {
  const video = screen.querySelector("video:not([hidden])");
  return video && new Date(new URL(video.src).searchParams.get("start_us") / 1000 + 1000 * video.currentTime);
}

/** `stage` holds the player. Its box starts as the sighting's own. */
export function drawBox({ api }, stage, sighting) {
  if (stage.querySelector(".drawing")) return stage.querySelector(".drawing").focus();
  const screen = stage.querySelector(".screen");
  if (!screen) return;
  const opener = document.activeElement;
  stage.querySelector('[aria-label="Pause"]')?.click();
  let box = sighting.box;
  const shape = outline(sighting.size, box);
  const said = h("p", { role: "status" }, HINT);

  function move(corners) {
    const [x1, y1, x2, y2] = corners.map((at, side) => Math.round(Math.max(0, Math.min(at, sighting.size[side % 2]))));
    box = [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
    shape.move(box);
  }

  function pointAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(shape.element.getScreenCTM().inverse());
    return [x, y];
  }

  function onpointerdown(down) {
    if (down.target.closest("footer")) return;
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (event) => move([...pointAt(down), ...pointAt(event)]);
    element.onlostpointercapture = () => (element.onpointermove = null);
  }

  function onkeydown(event) {
    // The viewer's own keys would step to another sighting.
    event.stopPropagation();
    const by = ARROWS[event.key]?.map((steps) => (steps * sighting.size[0]) / STEPS_ACROSS);
    if (by) move(box.map((at, side) => at + (event.shiftKey && side < 2 ? 0 : by[side % 2])));
    else if (event.key === "Escape") leave();
    else if (event.key === "Enter" && event.target === element) search();
    else return;
    event.preventDefault();
  }

  async function search() {
    fill(said, "Reading the clothing…");
    try {
      const { like } = await api.send("POST", path`sightings/${sighting.id}/boxes`, { box, at: timeShown(screen) });
      if (element.isConnected) location.hash = link("search", { like });
    } catch (error) {
      fill(said, error.message);
    }
  }

  function leave() {
    element.remove();
    opener?.focus();
  }

  const actions = [button("Cancel", leave), button("Search this box", search, { icon: "search", kind: "primary" })];
  const element = h("div.drawing", shape.element, h("footer", said, h("div.row", actions)));
  screen.append(set(element, { tabindex: 0, role: "application", "aria-label": HINT, onpointerdown, onkeydown }));
  element.focus();
}
