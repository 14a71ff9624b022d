// One case: its sightings in order of time, and its export.
import { field, heading, iconButton, linkButton } from "../components/controls.js";
import { crop } from "../components/crop.js";
import { confirmRemoval, formDialog } from "../components/dialog.js";
import { empty, note, problem, warning } from "../components/notices.js";
import { openViewer } from "../components/viewer.js";
import { link } from "../lib/address.js";
import { media, path } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { editing } from "../lib/edits.js";
import { count } from "../lib/words.js";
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

  const progress = h("div", { role: "status" });

  const open = (first) =>
    openViewer(app, first, {
      results: () => results,
      search: (result) => found.items[results.indexOf(result)].finding.search,
      addressOf: (result) => link("case", { id: found.id, open: result?.id }),
    });

  function row({ sighting, note, author, finding }, at) {
    const submit = () => api.send("DELETE", route + path`/sightings/${sighting.id}`);
    const discard = async () =>
      (await confirmRemoval("Take this sighting out?", "Its note goes with it.", submit, "Take out")) && app.redraw();
    const when = clock.moment(sighting.start);
    return h(
      "li.card.exhibit",
      h(
        "button",
        { type: "button", "aria-label": `Open ${sighting.camera}, ${when}`, onclick: () => open(results[at]) },
        crop(media(sighting.thumbnail)),
      ),
      h(
        "div",
        h("h2", sighting.camera),
        h("p", sighting.start_is_guess && "About ", when),
        note && h("p.quote", note),
        h(
          "p.muted",
          `Added by ${author}`,
          finding.search.q && [", from ", h("a", { href: link("search", asItWasRead(finding)) }, finding.search.q)],
        ),
      ),
      mayChange && iconButton("close", `Take out ${sighting.camera}, ${when}`, discard),
    );
  }

  async function remove() {
    if (
      await confirmRemoval(`Remove ${found.name}?`, "Its sightings stay searchable.", () => api.send("DELETE", route))
    )
      location.hash = link("cases");
  }

  async function exportCase(event) {
    event.preventDefault();
    const { currentTarget: exporter } = event;
    if (exporter.ariaDisabled === "true") return;
    set(exporter, { "aria-disabled": true });
    fill(progress, note("Preparing the zip. Your browser saves it when the clips are cut."));
    try {
      const incomplete = Number((await api.download(exporter.href)).get("X-Incomplete"));
      const lack = `The zip is ready, but it lacks the footage of ${count(incomplete, "sighting")}. Its report says why.`;
      fill(progress, incomplete ? warning(lack) : note("The zip is ready, with every sighting's footage."));
    } catch (error) {
      fill(progress, problem(error));
      if (signal.aborted) throw error;
    } finally {
      set(exporter, { "aria-disabled": null });
    }
  }

  const actions = mayChange && [
    iconButton("edit", "Change the case", async () => (await editCase(app, found)) && app.redraw()),
    iconButton("trash", "Remove the case", remove),
    found.count > 0 &&
      linkButton("Export evidence", api.keyed(`${route}/export`), {
        icon: "download",
        kind: "primary",
        download: true,
        onclick: exportCase,
      }),
  ];
  const element = h(
    "div.page.narrow",
    heading(
      found.name,
      `${count(found.count, "sighting")} · opened by ${found.author}, ${clock.moment(found.opened)}`,
      actions,
    ),
    progress,
    found.note && h("p.quote", found.note),
    found.count
      ? [
          h("ol.stack", found.items.map(row)),
          mayChange &&
            h(
              "p.hint",
              "The export is a zip of clips, stills, a spreadsheet, a report to print, and a manifest of hashes.",
            ),
        ]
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
