// One camera: its health and settings, and the zones and masks drawn on its picture.
import { cameraPicture, editCamera, healthInWords, healthPill, loadCamera } from "../components/camera.js";
import { button, field, heading, iconButton, linkButton } from "../components/controls.js";
import { confirmRemoval } from "../components/dialog.js";
import { empty, note, problem } from "../components/notices.js";
import { polygons } from "../components/polygons.js";
import { link } from "../lib/address.js";
import { path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";

const KINDS = {
  zone: { title: "Zones", about: "Searches and watches can ask for people who stood in a zone." },
  mask: {
    title: "Masks",
    about: "From now on, nobody is looked for inside a mask: a poster, a screen, a neighbour's garden.",
  },
};
const FEWEST_CORNERS = 3;

export async function cameraView(app, parameters, signal) {
  const { api } = app;
  const { cameras, areas } = await api.get("cameras", {}, signal);
  const camera = cameras.find(({ name }) => name === parameters.get("name"));
  if (!camera) {
    const advice = "It may have been removed.";
    return {
      element: h(
        "div.page",
        heading("Camera"),
        empty("cameras", "There is no such camera", advice, linkButton("See all cameras", link("cameras"))),
      ),
    };
  }
  const route = path`cameras/${camera.name}`;
  const panel = h("div.stack");
  const saving = button("Save", null, { kind: "primary", type: "submit" });
  let shapes = shapesOf(camera);
  let draft = null;
  const canvas = polygons(cameraPicture(app, camera), () => (saving.disabled = draft.corners.length < FEWEST_CORNERS));

  /** The server keeps what others have drawn meanwhile. After a clash, the page goes on from their shapes. */
  async function save(all) {
    const fields = settingsOf(all);
    if (Object.keys(fields.zones).length + fields.masks.length < all.length)
      throw new Error("There is a zone of that name already. Choose another.");
    try {
      shapes = shapesOf(await api.send("PATCH", route, { ...fields, was: settingsOf(shapes) }));
    } catch (error) {
      if (error.code === "conflict") shapes = shapesOf(await loadCamera(api, camera));
      throw error;
    }
  }

  function without({ kind, name, corners }) {
    const isIt = (other) => (kind === "zone" ? other.name === name : `${other.corners}` === `${corners}`);
    return shapes.filter((other) => other.kind !== kind || !isIt(other));
  }

  async function erase(shape) {
    await save(without(shape)).catch((error) => {
      list(shape.kind);
      throw error;
    });
    if (shapes.some(({ kind, corners }) => kind === shape.kind && `${corners}` === `${shape.corners}`)) {
      app.toast(`The config file sets ${shape.name}. Remove it there, and start passerby again.`, { isProblem: true });
    }
    list(shape.kind);
  }

  function list(focusKind) {
    const item = (shape) =>
      h(
        "li.row",
        shape.kind === "zone"
          ? h("a", { href: link("search", { camera: camera.name, zone: shape.name }) }, shape.name)
          : h("span", shape.name),
        app.can("admin") && [
          iconButton("edit", `Change ${shape.name}`, () => draw(shape)),
          iconButton("trash", `Remove ${shape.name}`, () => erase(shape)),
        ],
      );
    const section = ([kind, { title, about }]) =>
      h(
        "section.card.stack",
        h("div", h("h2", title), h("p.muted", about)),
        h("ul.shapes", shapes.filter((shape) => shape.kind === kind).map(item)),
        app.can("admin") &&
          button(`Draw a ${kind}`, () => draw({ kind, name: "", corners: [] }), { icon: "plus", "data-key": kind }),
      );
    canvas.show(shapes);
    fill(panel, Object.entries(KINDS).map(section));
    panel.querySelector(`[data-key=${focusKind}]`)?.focus();
  }

  function draw(shape) {
    draft = structuredClone(shape);
    let replaced = shape;
    const name = h("input", { value: shape.name, required: true, maxlength: 200, placeholder: "entrance" });
    const trouble = h("div");

    async function onsubmit(event) {
      event.preventDefault();
      draft.name = name.value.trim();
      try {
        await save([...without(replaced), draft]);
        list(shape.kind);
      } catch (error) {
        if (error.code === "conflict") {
          if (shapes.some(({ kind, name }) => kind === "zone" && name === draft.name)) replaced = { ...draft };
          canvas.show([...shapes, draft], draft);
        }
        fill(trouble, problem(error));
      }
    }

    saving.disabled = draft.corners.length < FEWEST_CORNERS;
    canvas.show([...without(shape), draft], draft);
    fill(
      panel,
      h(
        "form.card.stack",
        { onsubmit },
        h("h2", shape.name ? `Change ${shape.name}` : `Draw a ${shape.kind}`),
        h(
          "p.muted",
          "Click the picture at each corner, and drag corners to adjust. By keyboard, Enter adds a corner, arrows move it and Delete removes it.",
        ),
        shape.kind === "zone" && field("Name", name),
        trouble,
        h(
          "div.row",
          saving,
          button("Undo corner", canvas.undo),
          button("Cancel", () => list(shape.kind), { kind: "quiet" }),
        ),
      ),
    );
    canvas.element.focus();
  }

  async function remove() {
    const consequence = "It is no longer followed, and its settings are forgotten. Its sightings stay, in its area.";
    if (await confirmRemoval(`Remove ${camera.name}?`, consequence, () => api.send("DELETE", route)))
      location.hash = link("cameras");
  }

  const change = async () => (await editCamera(app, areas, camera)) && app.redraw();
  const isManaged = app.can("admin") && !camera.in_config;
  list();
  const element = h(
    "div.page",
    heading(
      camera.name,
      [healthPill(camera), " ", [camera.area, camera.url].filter(Boolean).join(" · ")],
      linkButton("Its sightings", link("search", { camera: camera.name }), { icon: "search" }),
      isManaged && [button("Settings", change, { icon: "filters" }), iconButton("trash", "Remove the camera", remove)],
    ),
    healthInWords(app, camera),
    h("div.columns", canvas.element, panel),
    app.can("admin") &&
      camera.in_config &&
      note("The config file names this camera, so its other settings are changed there."),
  );
  return { element };
}

function settingsOf(shapes) {
  const ofKind = (wanted) => shapes.filter(({ kind }) => kind === wanted);
  return {
    zones: Object.fromEntries(ofKind("zone").map(({ name, corners }) => [name, corners])),
    masks: ofKind("mask").map(({ corners }) => corners),
  };
}

function shapesOf({ zones, masks }) {
  return [
    ...Object.entries(zones).map(([name, corners]) => ({ kind: "zone", name, corners })),
    ...masks.map((corners, at) => ({ kind: "mask", name: `Mask ${at + 1}`, corners })),
  ];
}
