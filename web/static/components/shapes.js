// A camera's zones, lines and masks: on its picture, and as lists from which they are drawn, changed and removed.
import { link } from "../lib/address.js";
import { path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { loadCamera } from "./camera.js";
import { button, field, iconButton } from "./controls.js";
import { confirmRemoval } from "./dialog.js";
import { problem } from "./notices.js";
import { polygons } from "./polygons.js";

const POLYGON = {
  fewest: 3,
  corner: "corner",
  how: "Click the picture at each corner, and drag corners to adjust. By keyboard, Enter adds a corner, arrows move it and Delete removes it.",
};
const KINDS = {
  zone: {
    ...POLYGON,
    title: "Zones",
    about: "Searches and watches can ask who stood in a zone, entered it or left it.",
    example: "entrance",
    search: (name) => ({ zone: name }),
  },
  line: {
    fewest: 2,
    corner: "end",
    how: "Click the picture at both ends, on the ground where feet cross it. The arrow points inward. By keyboard, Enter adds an end, arrows move it and Delete removes it.",
    title: "Lines",
    about: "Searches and watches can ask who crossed a line. Its arrow points inward.",
    example: "door",
    search: (name) => ({ q: `crossing the ${name}` }),
  },
  mask: {
    ...POLYGON,
    title: "Masks",
    about: "From now on, nobody is looked for inside a mask: a poster, a screen, a neighbour's garden.",
  },
};

/** Gives the `canvas` and the `panel` beside it. `show` takes the camera as it is now. */
export function shapeEditor(app, camera, picture) {
  const { api } = app;
  const panel = h("div.stack");
  const saving = button("Save", null, { kind: "primary", type: "submit" });
  const allowSaving = () => (saving.disabled = draft.corners.length < KINDS[draft.kind].fewest);
  const canvas = polygons(picture, allowSaving);
  let shapes = shapesOf(camera);
  let { turn } = camera;
  let draft = null;

  /** The server keeps what others have drawn meanwhile. After a clash, the page goes on from their shapes. */
  async function save(all) {
    try {
      // Shapes lie in the picture as it is shown, so a turn that was only found out is fixed with them.
      const pinned = turn ? { rotate: turn } : {};
      const body = { ...settingsOf(all), ...pinned, was: settingsOf(shapes) };
      shapes = shapesOf(await api.send("PATCH", path`cameras/${camera.name}`, body));
    } catch (error) {
      if (error.code === "conflict") shapes = shapesOf(await loadCamera(api, camera));
      throw error;
    }
  }

  const without = (shape) => shapes.filter((other) => !isSame(other, shape));

  async function erase(shape) {
    const { watches } = await api.get("watches");
    const needing = watches.filter((watch) => needs(watch, camera, shape)).map(({ name }) => name);
    const consequence = [
      shape.kind === "mask" ? "People are looked for there again." : "Searches can no longer ask for it here.",
      needing.length > 0 && ` These watches stop alerting on this camera: ${needing.join(", ")}.`,
    ];
    const isDone = await confirmRemoval(`Remove ${shape.name}?`, consequence, () => save(without(shape)));
    if (isDone && shapes.some((other) => isSame(other, shape))) {
      app.toast(`The config file sets ${shape.name}. Remove it there, and start passerby again.`, { isProblem: true });
    }
    list(shape.kind);
  }

  function item(shape) {
    const search = KINDS[shape.kind].search?.(shape.name);
    return h(
      "li.row",
      search ? h("a", { href: link("search", { camera: camera.name, ...search }) }, shape.name) : h("span", shape.name),
      app.can("admin") && [
        iconButton("edit", `Change ${shape.name}`, () => draw(shape)),
        iconButton("trash", `Remove ${shape.name}`, () => erase(shape)),
      ],
    );
  }

  function list(focusKind) {
    const section = ([kind, { title, about }]) =>
      h(
        "section.card.stack",
        h("div", h("h2", title), h("p.muted", about)),
        h("ul.shapes", shapes.filter((shape) => shape.kind === kind).map(item)),
        app.can("admin") &&
          button(`Draw a ${kind}`, () => draw({ kind, name: "", corners: [] }), { icon: "plus", "data-key": kind }),
      );
    draft = null;
    canvas.show(shapes);
    fill(panel, Object.entries(KINDS).map(section));
    panel.querySelector(`[data-key=${focusKind}]`)?.focus();
  }

  function draw(shape) {
    const { how, corner, example } = KINDS[shape.kind];
    const name = h("input", { value: shape.name, required: true, maxlength: 200, placeholder: example });
    const trouble = h("div");
    let replaced = shape;
    draft = structuredClone(shape);

    async function onsubmit(event) {
      event.preventDefault();
      draft.name = name.value.trim();
      try {
        if (example && without(replaced).some((other) => isSame(other, draft)))
          throw new Error(`There is a ${shape.kind} of that name already. Choose another.`);
        await save([...without(replaced), draft]);
        list(shape.kind);
      } catch (error) {
        if (error.code === "conflict") {
          if (example && shapes.some((other) => isSame(other, draft))) replaced = { ...draft };
          canvas.show([...shapes, draft], draft);
        }
        fill(trouble, problem(error));
      }
    }

    allowSaving();
    canvas.show([...without(shape), draft], draft);
    fill(
      panel,
      h(
        "form.card.stack",
        { onsubmit },
        h("h2", shape.name ? `Change ${shape.name}` : `Draw a ${shape.kind}`),
        h("p.muted", how),
        example && field("Name", name, shape.name && "A watch that asks for the old name stops if you change it."),
        trouble,
        h(
          "div.row",
          saving,
          shape.kind === "line" && button("Turn the arrow", canvas.flip),
          button(`Undo ${corner}`, canvas.undo),
          button("Cancel", () => list(shape.kind), { kind: "quiet" }),
        ),
      ),
    );
    canvas.element.focus();
  }

  function show(now) {
    const isBusy = draft || document.querySelector("dialog");
    if (now.turn === turn && (isBusy || JSON.stringify(shapesOf(now)) === JSON.stringify(shapes))) return;
    if (draft) app.toast("The picture has been turned. Please draw that again.", { isProblem: true });
    [shapes, turn] = [shapesOf(now), now.turn];
    list();
  }

  list();
  return { canvas: canvas.element, panel, show };
}

/** A mask has no name of its own. */
function isSame(one, other) {
  const key = ({ kind, name, corners }) => `${kind} ${kind === "mask" ? corners : name}`;
  return key(one) === key(other);
}

function needs({ reading }, camera, { kind, name }) {
  if (!reading || reading.cameras?.includes(camera.name) === false) return false;
  const moves = reading.movement.flatMap((each) => each.moves);
  const isAbout = (move) => move.place === name && move.kind.startsWith("crossing") === (kind === "line");
  return (kind === "zone" && reading.zones.includes(name)) || moves.some(isAbout);
}

function settingsOf(shapes) {
  const ofKind = (wanted) => shapes.filter(({ kind }) => kind === wanted);
  const named = (kind) => Object.fromEntries(ofKind(kind).map(({ name, corners }) => [name, corners]));
  return { zones: named("zone"), lines: named("line"), masks: ofKind("mask").map(({ corners }) => corners) };
}

function shapesOf({ zones, lines, masks }) {
  const named = (kind, all) => Object.entries(all).map(([name, corners]) => ({ kind, name, corners }));
  return [
    ...named("zone", zones),
    ...named("line", lines),
    ...masks.map((corners, at) => ({ kind: "mask", name: `Mask ${at + 1}`, corners })),
  ];
}
