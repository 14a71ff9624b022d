// One case: its sightings in order of time, and its export.
import { button, field, heading, iconButton, linkButton } from "../components/controls.js";
import { cropButton } from "../components/crop.js";
import { confirmRemoval, formDialog } from "../components/dialog.js";
import { caseExport } from "../components/export.js";
import { empty } from "../components/notices.js";
import { openViewer } from "../components/viewer.js";
import { link } from "../lib/address.js";
import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { editing } from "../lib/edits.js";
import { count, sightingName } from "../lib/words.js";
import { stateOf } from "../search/state.js";
import { reword } from "../search/wording.js";

/** Opens a case, or changes the one given. Promises it, if it was saved. */
export function editCase({ api }, old = null) {
  const submit = old ? editing(api, "PUT", path`cases/${old.id}`, old) : (fields) => api.send("POST", "cases", fields);
  return formDialog(
    { title: old ? "Change case" : "New case", action: "Save", submit },
    field(
      "Name",
      h("input", {
        name: "name",
        value: old?.name,
        required: true,
        maxlength: 200,
        autofocus: true,
        autocomplete: "off",
      }),
    ),
    field("Note", h("textarea", { name: "note", value: old?.note, rows: 4, maxlength: 10_000 })),
  );
}

/** "Yesterday" means another day by now. */
function asItWasRead({ search, reading }) {
  const { since, until, weekly } = reading;
  return { ...stateOf(search), ...(!weekly && (since || until) && { q: reword(reading, { time: "" }), since, until }) };
}

export async function caseView(app, parameters, signal) {
  const { api, clock } = app;
  const route = path`cases/${parameters.get("id")}`;
  const found = await api.get(route, {}, signal);
  // The evidence is that of the search which found each one.
  const results = found.items.map(({ sighting, finding }) => ({ ...sighting, matches: finding.matches, likely: null }));
  const mayChange = app.can("operator");

  const exporting = mayChange && caseExport(app, route, found.count, signal);

  const open = (first) =>
    openViewer(app, first, {
      results: () => results,
      search: (result) => found.items[results.indexOf(result)].finding.search,
      addressOf: (result) => link("case", { id: found.id, open: result?.id }),
    });

  function row({ sighting, note, author, finding }, at) {
    const item = route + path`/sightings/${sighting.id}`;
    const name = sightingName(clock, sighting);
    return h(
      "li.card.exhibit",
      cropButton(name, sighting, () => open(results[at])),
      h(
        "div",
        h("h2", sighting.camera),
        h("p", sighting.start_is_guess && "About ", clock.moment(sighting.start)),
        note && h("p.quote", note),
        h(
          "p.muted",
          `Added by ${author}`,
          finding.search.q && [", from ", h("a", { href: link("search", asItWasRead(finding)) }, finding.search.q)],
        ),
      ),
      mayChange && [
        iconButton("edit", `Change the note of ${name}`, () => editNote(item, note)),
        iconButton("close", `Take out ${name}`, () => discard(item, name)),
      ],
    );
  }

  async function editNote(item, old) {
    let was = old;
    async function submit({ note }) {
      try {
        await api.send("PATCH", item, { note, was });
      } catch (error) {
        // The message shows the other's note, and saving again replaces it.
        if (error.code === "conflict") was = null;
        throw error;
      }
    }
    const text = h("textarea", { name: "note", value: old, rows: 4, maxlength: 100_000, autofocus: true });
    if (await formDialog({ title: "Change the note", action: "Save", submit }, field("Note", text))) app.redraw();
  }

  /** It asks first, so that a second click cannot take out the sighting that moves up. */
  async function discard(item, name) {
    const consequence = `${name} leaves this case, and stays searchable.`;
    if (!(await confirmRemoval("Take this sighting out?", consequence, () => api.send("DELETE", item), "Take out")))
      return;
    const undo = () => api.send("POST", `${item}/return`).then(() => app.redraw());
    app.toast(`Took out ${name}.`, { action: { text: "Undo", onclick: undo } });
    app.redraw();
  }

  async function remove() {
    if (
      await confirmRemoval(`Remove ${found.name}?`, "Its sightings stay searchable.", () => api.send("DELETE", route))
    )
      location.hash = link("cases");
  }

  const actions = mayChange && [
    iconButton("edit", "Change the case", async () => (await editCase(app, found)) && app.redraw()),
    iconButton("trash", "Remove the case", remove),
    found.count > 0 && button("Export evidence", () => exporting.ask(), { icon: "download", kind: "primary" }),
  ];
  const element = h(
    "div.page.narrow",
    heading(
      found.name,
      `${count(found.count, "sighting")} · opened by ${found.author}, ${clock.moment(found.opened)}`,
      actions,
    ),
    mayChange && exporting.element,
    found.note && h("p.quote", found.note),
    found.count
      ? h("ol.stack", found.items.map(row))
      : empty(
          "cases",
          "Nothing in this case yet",
          "Open a sighting in a search, and choose “Add to case”.",
          linkButton("Go to search", link("search"), { icon: "search" }),
        ),
  );
  const named = results.find(({ id }) => id === parameters.get("open"));
  return { element, onShown: () => named && open(named) };
}
