// A search's counts by time and place, and its sightings as a file.
import { button, field, heading, linkButton, select, table, tableRow } from "../components/controls.js";
import { empty, note, problem } from "../components/notices.js";
import { link, setAddress } from "../lib/address.js";
import { fill, h, latest, set } from "../lib/dom.js";
import { count, duration, hours, label, percent, summing } from "../lib/words.js";
import { isRanked } from "../search/results.js";
import { readState, searchOf } from "../search/state.js";

const ROWS_AT_ONCE = 500;
const EVERY = [
  ["hour", "Hour"],
  ["day", "Day"],
];
const BY = [
  ["site", "All cameras together"],
  ["camera", "Camera"],
  ["area", "Area"],
  ["zone", "Zone"],
];
const FORMATS = [
  ["csv", "CSV"],
  ["jsonl", "JSON lines"],
];
const PLACES = { site: [], camera: ["camera"], area: ["area"], zone: ["camera", "zone"] };

export async function countsView({ api, clock, can }, parameters, signal) {
  const state = readState(parameters);
  const search = { ...searchOf({ ...state, circle: "" }), circle: state.circle };
  const next = latest(signal);
  const chooser = (options, name, onchange) => {
    const [value] = options.find(([each]) => each === parameters.get(name)) ?? options[0];
    return select(options, { value, onchange });
  };
  const [every, by] = [chooser(EVERY, "every", show), chooser(BY, "by", show)];
  const format = chooser(FORMATS, "format", offerFiles);
  const [about, files, found] = [h("span"), h("div.row"), h("div.stack")];
  let ranked = false;

  const grouping = () => ({ every: every.value, by: by.value });

  function offerFiles() {
    const written = { ...search, format: format.value, bom: format.value === "csv" };
    const file = (text, what, more) =>
      linkButton(text, api.keyed(`export/${what}`, { ...written, ...more }), { icon: "download", download: true });
    fill(
      files,
      can("operator") && ranked && file("Likely matches", "sightings", { likely: true }),
      can("operator") && file("All sightings", "sightings"),
      file("These counts", "counts", grouping()),
    );
  }

  async function show() {
    const counting = next();
    setAddress(link("counts", { ...state, ...grouping() }));
    set(found, { "aria-busy": true });
    try {
      const { query, counts } = await api.get("counts", { ...search, ...grouping() }, counting);
      ranked = isRanked(query);
      fill(about, inWords(clock, state, query));
      fill(
        found,
        query.notes.map((text) => note(text)),
        counts.length ? listed(counts) : empty("clock", "Nothing to count", "No footage lies in that time and place."),
      );
      offerFiles();
    } catch (error) {
      if (counting.aborted) return;
      fill(found, problem(error, show));
    }
    set(found, { "aria-busy": null });
  }

  function listed(counts) {
    const [places, measure, sum] = [PLACES[by.value], ranked ? "likely" : "sightings", summing(counts)];
    const most = counts.reduce((highest, each) => Math.max(highest, each[measure]), 1);
    const body = h("tbody");
    const more = button("Show more", addRows);

    function row(each) {
      const { since, until, searched_s, photos, sightings } = each;
      const searched = [searched_s && duration(searched_s), photos && count(photos, "photo")].filter(Boolean);
      const number = (name) => (searched.length || sightings ? each[name].toLocaleString() : "–");
      return tableRow(
        every.value === "day" ? clock.date(since) : clock.span(since, until),
        ...places.map((name) => each[name] ?? "No area"),
        h("span.measured", { css: { "--share": percent(each[measure] / most) } }, number(measure)),
        ...(ranked ? [number("sightings")] : []),
        searched.join(" and ") || h("span.pill.unsure", "Not searched"),
      );
    }

    function addRows() {
      body.append(...counts.slice(body.children.length, body.children.length + ROWS_AT_ONCE).map(row));
      more.hidden = body.children.length === counts.length;
    }

    addRows();
    const titles = ["When", ...places.map(label), ...(ranked ? ["Likely"] : []), "Sightings", "Searched"];
    const total = `${ranked ? `${sum("likely").toLocaleString()} likely of ` : ""}${count(sum("sightings"), "sighting")}`;
    return [
      h("p", { role: "status" }, h("strong", total), ". Someone who passes twice is two sightings."),
      table("Counts", titles, body),
      h("div", more),
    ];
  }

  await show();
  const element = h(
    "div.page.narrow.counts",
    heading("Counts and export", about, linkButton("Back to the search", link("search", state), { icon: "left" })),
    h("div.card.stack", h("h2", "Download"), h("div.fields", field("Format", format)), files),
    h("div.fields", field("Count by", every), field("And by", by)),
    found,
  );
  return { element };
}

function inWords(clock, { q, like }, { since, until, weekly, cameras, zones }) {
  const parts = [
    [q && `“${q}”`, like && "dressed like the example"].filter(Boolean).join(", ") || "Everyone",
    (since || until) && clock.span(since, until),
    weekly && hours(weekly),
    cameras && (cameras.length === 1 ? cameras[0] : count(cameras.length, "camera")),
    zones.length > 0 && `in ${zones.join(" or ")}`,
  ];
  return parts.filter(Boolean).join(" · ");
}
