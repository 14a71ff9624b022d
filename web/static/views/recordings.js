// All the videos and photos that the site holds.
import { button, field, heading, iconButton, linkButton, select } from "../components/controls.js";
import { empty, problem } from "../components/notices.js";
import { link, setAddress } from "../lib/address.js";
import { path } from "../lib/api.js";
import { changeCheck, fill, h, latest, refill, set } from "../lib/dom.js";
import { count, duration } from "../lib/words.js";
import { changeRecording, indexAgain, moveRecordings, removeRecordings } from "../recordings/changes.js";
import { eraseStretch } from "../recordings/erase.js";
import { steadyRows } from "../recordings/rows.js";

const PAGE = 100;
/** As many as one request can list or change. */
const MOST = 1000;
const REFRESH_MS = 5000;
const STATES = {
  indexed: ["Indexed", "span.pill.good"],
  indexing: ["Indexing", "span.pill.accent"],
  unfinished: ["Unfinished", "span.pill.unsure"],
};

export async function recordingsView(app, parameters, signal) {
  const { api, clock, activity } = app;
  const only = parameters.get("id");
  const next = latest(signal);
  const [list, bar, end] = [h("ul.recordings"), h("div.row.choosing"), h("div.stack")];
  const tally = h("p.muted", { role: "status" });
  const everyone = h("input", { type: "checkbox", onchange: () => choose(shown, everyone.checked) });
  const bulk = h("div.row");
  const chosen = new Set();
  const tick = (element, { id }) => element.querySelectorAll("input").forEach((box) => (box.checked = chosen.has(id)));
  const showRows = steadyRows(list, { keyOf: JSON.stringify, make: row, update: tick });
  const filters = only ? null : await filterForm(app, parameters, signal, () => load({ anew: true }));
  const [hasEndChanged, hasChoiceChanged] = [changeCheck(), changeCheck()];
  let [shown, limit] = [[], PAGE];

  async function fetchPage(loading) {
    if (!only) return api.get("recordings", { ...filters.read(), limit }, loading);
    const unlessGone = (error) => (error.code === "not_found" ? [] : Promise.reject(error));
    const recordings = await api.get(path`recordings/${only}`, {}, loading).then((one) => [one], unlessGone);
    return { recordings, total: recordings.length };
  }

  async function load({ anew = false } = {}) {
    const loading = next();
    if (anew) limit = PAGE;
    try {
      const { recordings, total } = await fetchPage(loading);
      shown = recordings;
      const text = (shown.length < total ? `${shown.length.toLocaleString()} of ` : "") + count(total, "recording");
      if (tally.textContent !== text) fill(tally, text);
      if (hasEndChanged(`${total} ${limit} ${filters?.isSet()}`)) refill(end, footer(total));
    } catch (error) {
      if (loading.aborted) return;
      shown = [];
      hasEndChanged(error);
      fill(end, problem(error, load));
    }
    choose([], true);
  }

  function footer(total) {
    const more = () => (limit += PAGE) && load();
    if (total > limit && limit < MOST) return h("div", button("Show more", more, { "data-key": "more" }));
    if (total) return total > limit && h("p.muted", "Narrow the list to see the others.");
    if (only) return empty("recordings", "This recording has been removed", "");
    if (filters.isSet()) return empty("recordings", "No recording fits", "Try fewer filters.");
    return empty("recordings", "No recordings yet", "Videos and photos appear here once they are uploaded or indexed.");
  }

  function choose(recordings, isChosen) {
    for (const { id } of recordings.filter(isManaged)) chosen[isChosen ? "add" : "delete"](id);
    const managed = shown.filter(isManaged);
    const picked = () => shown.filter(({ id }) => chosen.has(id));
    const { length } = picked();
    everyone.checked = length > 0 && length === managed.length;
    set(everyone.parentElement, { hidden: managed.length < 2 });
    showRows(shown);
    if (!hasChoiceChanged(length)) return;
    const act = (text, action) => button(text, () => run(action, picked()), { "data-key": text });
    refill(
      bulk,
      length > 0 && [
        h("strong", `${length} selected`),
        act("Change camera", moveRecordings),
        act("Remove", removeRecordings),
      ],
    );
  }

  async function run(action, what) {
    if (await action(app, what)) await load();
  }

  function row(recording) {
    const { id, name, may, sightings } = recording;
    const act = (iconName, text, action, what = recording) =>
      iconButton(iconName, text, () => run(action, what), { "data-key": `${iconName} ${id}` });
    const box = { type: "checkbox", "aria-label": `Select ${name}`, "data-key": `select ${id}` };
    const isIdle = recording.state !== "indexing";
    // With no sightings, its search may still hold unexplained movement.
    const found = sightings ? count(sightings, "sighting") : "no sightings";
    return h(
      "li",
      h(
        "div.select",
        isManaged(recording) && h("input", { ...box, onchange: (e) => choose([recording], e.target.checked) }),
      ),
      h("div.file", h("strong", name), h("p.hint", origin(recording))),
      h(
        "div.about",
        h("span", recording.camera),
        h("span", when(clock, recording)),
        h("span.muted", recording.length_s === null ? "photo" : duration(recording.length_s)),
        h("a", { href: link("search", { recording: id }), "data-key": `see ${id}` }, found),
        h("span", pills(recording)),
      ),
      h(
        "div.tools",
        may.some((action) => action.startsWith("change")) && act("edit", `Change ${name}`, changeRecording),
        isIdle && may.includes("index") && !recording.file_is_gone && act("refresh", `Index ${name} again`, indexAgain),
        isIdle && may.includes("remove") && act("trash", `Remove ${name}`, removeRecordings, [recording]),
      ),
    );
  }

  fill(bar, h("label.check", everyone, "Select all"), tally, bulk);
  await load();
  const haveJobsChanged = changeCheck(activity.running.length);
  activity.on("jobs", () => haveJobsChanged(activity.running.length) && load(), signal);
  const isMoving = () => activity.running.length > 0 || shown.some(({ state }) => state === "indexing");
  activity.every(REFRESH_MS, async () => isMoving() && load(), signal);
  const element = h(
    "div.page",
    heading(
      "Recordings",
      "The videos and photos that have been indexed. Live cameras are under Cameras.",
      only && linkButton("All recordings", link("recordings"), { icon: "left" }),
      app.can("admin", true) && button("Erase a stretch of time", () => eraseStretch(app), { icon: "trash" }),
      app.can("operator") && linkButton("Add footage", link("upload"), { icon: "upload", kind: "primary" }),
    ),
    filters?.element,
    h("div.stack", bar, list),
    end,
  );
  return { element };
}

async function filterForm({ api }, parameters, signal, onChange) {
  const { cameras } = await api.get("cameras", {}, signal);
  const day = () => h("input", { type: "date", min: "1800-01-01", max: "2199-12-31" });
  const choice = (texts) => select(Object.entries({ "": "Any", ...texts }));
  const inputs = {
    name: h("input", { type: "search", maxlength: 200 }),
    camera: select([["", "Any"], ...cameras.map(({ name }) => [name, name])]),
    kind: choice({ recording: "Video", photo: "Photo" }),
    state: choice({ indexed: "Indexed", unfinished: "Unfinished" }),
    since: day(),
    until: day(),
  };
  const titles = ["File name", "Camera", "Kind", "State", "From", "To"];
  for (const [name, input] of Object.entries(inputs)) input.value = parameters.get(name) ?? "";
  // A year that is half typed is out of range.
  const read = () =>
    Object.fromEntries(Object.entries(inputs).map(([name, x]) => [name, x.validity.valid ? x.value : ""]));

  function oninput() {
    setAddress(link("recordings", read()));
    onChange();
  }

  const fields = Object.values(inputs).map((input, at) => field(titles[at], input));
  const element = h("div.fields", { role: "group", "aria-label": "Filters", oninput }, fields);
  return { element, read, isSet: () => Object.values(read()).some(Boolean) };
}

const isManaged = ({ may }) => may.includes("remove");

function origin({ uploaded, source, name }) {
  const folder = source.slice(0, source.lastIndexOf(name));
  return uploaded ? `Uploaded${/\.zip\//i.test(folder) ? ` in ${folder.match(/[^/]*\.zip(?=\/)/i)}` : ""}` : folder;
}

function when(clock, { start, start_is_guess, start_before_correction }) {
  const remark = start_is_guess ? "a guess" : start_before_correction && "corrected";
  return [clock.moment(start), remark && h("span.muted", ` (${remark})`)];
}

function pills({ state, file_is_gone }) {
  const [text, selector] = STATES[state];
  return [h(selector, text), file_is_gone && [" ", h("span.pill.bad", "File gone")]];
}
