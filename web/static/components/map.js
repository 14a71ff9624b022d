// Cameras on a Web Mercator map. Without tiles it is a plain grid with a scale, and asks nothing of any other server.
import { fill, h, refill, set, svg } from "../lib/dom.js";
import { distance } from "../lib/words.js";
import { iconButton } from "./controls.js";

const TILE_PX = 256;
const EQUATOR_M = 40_075_017;
const CLOSEST_ZOOM = 19;
const MARGIN_PX = 45;
const STEP_PX = 50;
const STEPS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** From latitude and longitude to a square world of side 1. */
function project([north, east]) {
  const latitude = (Math.max(-85, Math.min(85, north)) * Math.PI) / 180;
  return [east / 360 + 0.5, 0.5 - Math.asinh(Math.tan(latitude)) / (2 * Math.PI)];
}

function unproject([x, y]) {
  return [(Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI, (x - Math.floor(x) - 0.5) * 360];
}

export class CameraMap {
  #tiles = h("div.layer");
  #marks = h("div.layer");
  #scale = h("span.scale");
  #content = { pins: [], dots: [], circle: null, route: [] };
  #source;
  #center = null;
  #zoom = 0;
  #isMoved = false;

  /** `source` is the site's `{ tiles, credit }`, or null. */
  constructor(source) {
    this.#source = source;
    this.element = h(
      "div.map",
      { tabindex: 0, role: "group", "aria-label": "Map. Arrow keys move it." },
      this.#tiles,
      this.#marks,
      h(
        "div.zoom",
        iconButton("plus", "Zoom in", () => this.#move([0, 0], 1)),
        iconButton("minus", "Zoom out", () => this.#move([0, 0], -1)),
      ),
      this.#scale,
      source && h("span.credit", source.credit),
    );
    set(this.element, { onpointerdown: (event) => this.#drag(event), onkeydown: (event) => this.#onKey(event) });
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /**
   * A pin is `{ name, location, isChosen, onChoose }`, a dot is a place, and the circle is `{ center, radius_m }`.
   * The route is a list of places, which a line joins.
   */
  show({ pins, dots = [], circle = null, route = [] }) {
    this.#content = { pins, dots, circle, route };
    this.#draw();
  }

  /** The largest circle that the map shows. */
  get circle() {
    const radius_m = (Math.min(this.element.clientWidth, this.element.clientHeight) / 2 - 4) * this.#metresPerPx;
    return {
      center: unproject(this.#center).map((degrees) => +degrees.toFixed(6)),
      radius_m: +radius_m.toPrecision(2),
    };
  }

  get #worldPx() {
    return TILE_PX * 2 ** this.#zoom;
  }

  get #metresPerPx() {
    return (EQUATOR_M * Math.cos((unproject(this.#center)[0] * Math.PI) / 180)) / this.#worldPx;
  }

  #fit(places, size) {
    const sides = [0, 1].map((axis) => places.map((place) => project(place)[axis]));
    const [least, most] = [Math.min, Math.max].map((pick) => sides.map((side) => pick(...side)));
    const fitting = size.map((px, axis) => (px - 2 * MARGIN_PX) / TILE_PX / (most[axis] - least[axis]));
    this.#center = least.map((edge, axis) => (edge + most[axis]) / 2);
    this.#zoom = Math.max(0, Math.min(CLOSEST_ZOOM - 1, Math.floor(Math.log2(Math.min(...fitting)))));
  }

  #move(byPx, closer = 0) {
    this.#isMoved = true;
    const [x, y] = this.#center.map((at, axis) => at - byPx[axis] / this.#worldPx);
    this.#center = [x, Math.max(0, Math.min(1, y))];
    this.#zoom = Math.max(0, Math.min(CLOSEST_ZOOM, this.#zoom + closer));
    this.#draw();
  }

  #drag(down) {
    if (down.target.closest("button")) return;
    const dragging = new AbortController();
    let last = down;
    const follow = (event) => {
      this.#move([event.clientX - last.clientX, event.clientY - last.clientY]);
      last = event;
    };
    this.element.setPointerCapture(down.pointerId);
    this.element.addEventListener("pointermove", follow, { signal: dragging.signal });
    this.element.addEventListener("lostpointercapture", () => dragging.abort(), { once: true });
  }

  #onKey(event) {
    if (!STEPS[event.key]) return;
    event.preventDefault();
    this.#move(STEPS[event.key].map((step) => step * STEP_PX));
  }

  #draw() {
    const { pins, dots, circle, route } = this.#content;
    const size = [this.element.clientWidth, this.element.clientHeight];
    const places = [...pins.map((pin) => pin.location), ...dots, ...(circle ? [circle.center] : [])];
    if (!size[0] || !places.length) return;
    if (!this.#isMoved) this.#fit(places, size);
    const corner = this.#center.map((at, axis) => at * this.#worldPx - size[axis] / 2);
    const pointOf = (place) => project(place).map((share, axis) => share * this.#worldPx - corner[axis]);
    const at = (place) => {
      const [x, y] = pointOf(place);
      return { left: `${x}px`, top: `${y}px` };
    };
    const pin = ({ name, location, isChosen, onChoose }) =>
      h(
        "button.pin",
        { type: "button", css: at(location), "aria-pressed": isChosen, "data-key": name, onclick: onChoose },
        h("span", name),
      );
    refill(
      this.#marks,
      circle &&
        h("span.circle", { css: { ...at(circle.center), width: `${(2 * circle.radius_m) / this.#metresPerPx}px` } }),
      svg("svg.route", { "aria-hidden": true }, svg("polyline", { points: route.map(pointOf).join(" ") })),
      dots.map((place) => h("span.dot", { css: at(place) })),
      pins.map(pin),
    );
    const round_m = 10 ** Math.floor(Math.log10(120 * this.#metresPerPx));
    const scale_m = round_m * [5, 2, 1].find((times) => times * round_m <= 120 * this.#metresPerPx);
    fill(set(this.#scale, { css: { width: `${scale_m / this.#metresPerPx}px` } }), distance(scale_m));
    this.element.style.backgroundPosition = `${-corner[0] % TILE_PX}px ${-corner[1] % TILE_PX}px`;
    if (this.#source) this.#drawTiles(corner, size);
  }

  #drawTiles(corner, size) {
    const loaded = new Map([...this.#tiles.children].map((tile) => [tile.dataset.place, tile]));
    const across = 2 ** this.#zoom;
    const tiles = [];
    for (let x = Math.floor(corner[0] / TILE_PX); x * TILE_PX < corner[0] + size[0]; x++) {
      for (let y = Math.max(Math.floor(corner[1] / TILE_PX), 0); y < across && y * TILE_PX < corner[1] + size[1]; y++) {
        const parts = { x: ((x % across) + across) % across, y, z: this.#zoom };
        const src = this.#source.tiles.replace(/{([xyz])}/g, (_, name) => parts[name]);
        const place = `${this.#zoom}/${x}/${y}`;
        // Public tile servers refuse requests that name no origin.
        const tile = loaded.get(place) ?? h("img", { referrerpolicy: "origin", src, alt: "", "data-place": place });
        tiles.push(set(tile, { css: { left: `${x * TILE_PX - corner[0]}px`, top: `${y * TILE_PX - corner[1]}px` } }));
      }
    }
    fill(this.#tiles, tiles);
  }
}
