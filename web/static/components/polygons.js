// Polygons over a picture, in fractions of its sides. They are drawn by pointer or by keyboard.
import { fill, h, refill, set, svg } from "../lib/dom.js";

const STEP = 0.02;
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const inside = (point) => point.map((share) => +Math.max(0, Math.min(1, share)).toFixed(4));
const at = ([x, y]) => ({ left: `${100 * x}%`, top: `${100 * y}%` });

/** `onChange` is called when the corners of the shape that is being edited have changed. */
export function polygons(picture, onChange) {
  const drawing = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true });
  const labels = h("div.layer");
  const handles = h("div.layer");
  const element = h(
    "div.canvas",
    { role: "group", "aria-label": "The camera's picture", onclick, onkeydown },
    picture,
    drawing,
    labels,
    handles,
  );
  let shapes = [];
  let edited = null;

  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = element.getBoundingClientRect();
    return inside([(clientX - left) / width, (clientY - top) / height]);
  }

  function add(point) {
    edited.corners.push(point);
    drawHandles();
    changed();
    handles.lastChild.focus({ preventScroll: true });
  }

  function onclick(event) {
    if (edited && !event.target.closest(".handle")) add(pointOf(event));
  }

  function onkeydown(event) {
    if (!edited || event.key !== "Enter") return;
    event.preventDefault();
    add(inside(edited.corners.at(-1)?.map((share, axis) => share + (axis ? 0 : 3 * STEP)) ?? [0.4, 0.4]));
  }

  function handle(corner, place) {
    const move = (to) => {
      edited.corners[place] = to;
      set(button, { css: at(to) });
      changed();
    };
    const button = h("button.handle", {
      type: "button",
      css: at(corner),
      "aria-label": `Corner ${place + 1}`,
      "data-key": place,
      onpointerdown: (event) => button.setPointerCapture(event.pointerId),
      onpointermove: (event) => button.hasPointerCapture(event.pointerId) && move(pointOf(event)),
      onkeydown(event) {
        if (STEPS[event.key])
          move(inside(edited.corners[place].map((share, axis) => share + STEP * STEPS[event.key][axis])));
        else if (["Delete", "Backspace"].includes(event.key)) remove(place);
        else return;
        event.preventDefault();
      },
    });
    return button;
  }

  function remove(place) {
    edited.corners.splice(place, 1);
    drawHandles();
    changed();
    (handles.lastChild ?? element).focus({ preventScroll: true });
  }

  function drawHandles() {
    refill(handles, edited?.corners.map(handle));
  }

  function drawShapes() {
    const centre = (corners) =>
      [0, 1].map((axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length);
    fill(
      drawing,
      shapes.map(({ kind, corners }) => svg(`polygon.${kind}`, { points: corners.join(" ") })),
    );
    fill(
      labels,
      shapes.map((shape) => shape !== edited && h("span.tag", { css: at(centre(shape.corners)) }, shape.name)),
    );
  }

  function changed() {
    drawShapes();
    onChange();
  }

  /** A shape is `{ kind, name, corners }`. The one given as `editing` gets handles. */
  function show(all, editing = null) {
    [shapes, edited] = [all, editing];
    set(element, { tabindex: edited ? 0 : null }).classList.toggle("editing", Boolean(edited));
    drawShapes();
    drawHandles();
  }

  return { element, show, undo: () => remove(-1) };
}
