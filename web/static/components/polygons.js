// Polygons and lines over a picture, in fractions of its sides. They are drawn by pointer or by keyboard.
import { fill, h, refill, set, svg } from "../lib/dom.js";

const STEP = 0.02;
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const inside = (point) => point.map((share) => +Math.max(0, Math.min(1, share)).toFixed(4));
const percent = (share) => `${100 * share}%`;
const at = ([x, y]) => ({ left: percent(x), top: percent(y) });
const between = ([from, to], share) => from.map((start, axis) => start + share * (to[axis] - start));
const centre = (corners) => [0, 1].map((axis) => corners.reduce((sum, each) => sum + each[axis], 0) / corners.length);

/** A marker is turned along its line and is never stretched, so its arrow stands square whatever the picture's shape. */
const inwardArrow = () =>
  svg("marker", { id: "inward", orient: "auto", markerUnits: "userSpaceOnUse", overflow: "visible" }, [
    svg("path", { d: "M0 0V-34M-9 -24L0 -34 9 -24" }),
  ]);

function stroke([x1, y1], [x2, y2], more) {
  return svg("line", { x1: percent(x1), y1: percent(y1), x2: percent(x2), y2: percent(y2), ...more });
}

/** Inward is to the left of the way from the first end to the second. */
function crossing({ corners }) {
  return [stroke(...corners), stroke(corners[0], between(corners, 0.5), { "marker-end": "url(#inward)" })];
}

/** `onChange` is called when the corners of the shape that is being edited have changed. */
export function polygons(picture, onChange) {
  const drawing = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true });
  const lines = svg("svg.crossing", { "aria-hidden": true });
  const labels = h("div.layer");
  const handles = h("div.layer");
  const element = h(
    "div.canvas",
    { role: "group", "aria-label": "The camera's picture", onclick, onkeydown },
    picture,
    drawing,
    lines,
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
    if (edited.kind === "line" && edited.corners.length === 2) return;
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
      "aria-label": `${edited.kind === "line" ? "End" : "Corner"} ${place + 1}`,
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
    const isLine = ({ kind }) => kind === "line";
    const polygon = ({ kind, corners }) => svg(`polygon.${kind}`, { points: corners.join(" ") });
    const tag = (shape) =>
      h("span.tag", { css: at(isLine(shape) ? between(shape.corners, 0.15) : centre(shape.corners)) }, shape.name);
    fill(drawing, shapes.filter((shape) => !isLine(shape)).map(polygon));
    fill(lines, inwardArrow(), shapes.filter((shape) => isLine(shape) && shape.corners.length === 2).map(crossing));
    fill(labels, shapes.filter((shape) => shape !== edited).map(tag));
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

  function flip() {
    edited.corners.reverse();
    drawHandles();
    changed();
  }

  return { element, show, flip, undo: () => remove(-1) };
}
