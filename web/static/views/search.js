// Search. The address holds the search, and the box, the form, the chips and the results all follow it.
import { editWatch } from "../alerts/editor.js";
import { button, linkButton, segments } from "../components/controls.js";
import { FIRST_ROW } from "../components/grid.js";
import { empty, note, problem, warning } from "../components/notices.js";
import { link } from "../lib/address.js";
import { path } from "../lib/api.js";
import { fill, h, inTurn, latest, pause, set } from "../lib/dom.js";
import { obstacleInWords } from "../lib/verdict.js";
import { count, duration, percent, summing } from "../lib/words.js";
import { searchBox } from "../search/box.js";
import { chips } from "../search/chips.js";
import { descriptionForm } from "../search/form.js";
import { gapsInWords, histogram } from "../search/histogram.js";
import { movementPanel } from "../search/movement.js";
import { isRanked, pageOf, Results } from "../search/results.js";
import { isNewSearch, readState, searchOf } from "../search/state.js";
import { unexplainedWarning } from "../search/unexplained.js";
import { whenPanel, withTime } from "../search/when.js";
import { wherePanel } from "../search/where.js";
import { reword } from "../search/wording.js";

const SHOWS = [
  { value: "people", text: "People", icon: "people" },
  { value: "faces", text: "Faces", icon: "faces" },
  { value: "pictures", text: "Pictures", icon: "pictures" },
];
const ORDERS = [
  { value: "score", text: "Best first" },
  { value: "time", text: "Newest first" },
];
const FAULTY = ["invalid", "refused"];
const SLOW_MS = 200;
const REFRESH_MS = 3000;

export function searchView(app, parameters, signal) {
  const { api, activity } = app;
  const next = latest(signal);
  const whenFree = inTurn();
  // `typed` is the answer's reading less the terms that `like` adds, which no chip or form could take out.
  let state, answer, typed, searchedAt;
  let cameras = [];
  let hasNews = false;

  const results = new Results(app, signal, () => offer("Rank again by your marks"));
  const toResults = () => results.grid.focus(results.grid.results[0]);
  const skip = button("Skip to the results", toResults, { kind: "skip" });
  const box = searchBox(app, signal, {
    onSearch: searchFor,
    onLeave: toResults,
  });
  const panels = [descriptionForm, movementPanel, whenPanel, wherePanel].map((make) => make(app, edit));
  const [form, movement, when, where] = panels;
  const chart = histogram(app, (span) => edit((reading) => (reading.weekly ? span : withTime(span)(reading))));
  const shows = segments("Show", SHOWS, "people", (show) => go({ show: show === "people" ? "" : show }));
  const orders = segments("Order", ORDERS, "score", (order) => go({ order: order === "score" ? "" : order }));
  const folding = h("input", { type: "checkbox", onchange: () => go({ fold: folding.checked ? "yes" : "" }) });
  const chipList = h("ul.chips", { "aria-label": "The search as it was understood" });
  const [tally, notes, nothing, offered] = [h("p.tally", { role: "status" }), h("div.stack"), h("div"), h("div.row")];
  const progress = h("div.indexing", { hidden: true });
  const filters = h(
    "aside.filters",
    { id: "filters", "aria-label": "Filters" },
    skip,
    panels.map((panel) => panel.element),
  );
  const opener = button("Filters", toggleFilters, {
    icon: "filters",
    "aria-expanded": false,
    "aria-controls": filters.id,
  });
  const listing = h("div.row.listing", orders.element, h("label.check", folding, "Fold by person"), shows.element);
  const found = h(
    "div.found",
    h("div.toolbar", tally, offered),
    listing,
    notes,
    chart.element,
    nothing,
    results.element,
  );

  function toggleFilters() {
    set(opener, { "aria-expanded": filters.classList.toggle("open") });
    scrollTo(0, 0);
  }

  function go(changes) {
    const href = link("search", { ...state, ...changes });
    if (href !== location.hash) history.pushState(null, "", href);
    scrollTo(0, 0);
    show(new URLSearchParams(href.split("?")[1]));
  }

  /** Words that replace the last search start afresh. Others keep its options, but for those they replace. */
  async function searchFor(q) {
    const hasOptions = Object.keys(searchOf({ ...state, q: "", recording: [] })).length > 0;
    if (!hasOptions || !q || q === state.q) return go({ q });
    if (isNewSearch(state, q)) {
      const action = { text: "Keep them", href: link("search", { ...state, q }) };
      app.toast("This is a new search, without the last one's filters.", { action });
      const { show, order, fold, recording } = state;
      return go({ ...readState(new URLSearchParams()), show, order, fold, recording, q });
    }
    const { words } = await api.send("POST", "search/reading", { q }, signal).catch(() => ({ words: {} }));
    const isNew = (part) => words[part] && words[part] !== typed?.words[part];
    if (signal.aborted) return;
    go({
      q,
      ...(isNew("time") && { since: "", until: "" }),
      ...(isNew("place") && { camera: [], zone: [], circle: "" }),
    });
  }

  /** What the box says now, which may not have been searched yet. */
  async function readBox() {
    const q = box.input.value.trim();
    if (answer && q === state.q) return typed;
    return api.send("POST", "search/reading", searchOf({ ...state, q, like: "" }), signal);
  }

  /** As much as can be read of a search that may have failed, so that the filters lead out of the failure. */
  async function readWhatPasses() {
    const read = (q) => api.send("POST", "search/reading", { q }, signal);
    const unlessFaulty = (instead) => (error) => (FAULTY.includes(error.code) ? instead(error) : Promise.reject(error));
    return readBox()
      .catch(unlessFaulty(() => read(box.input.value.trim())))
      .catch(unlessFaulty((error) => read(error.without ?? "")));
  }

  /** `change` takes a reading and gives the fields to change. */
  function edit(change, { refocus = false } = {}) {
    whenFree(async () => {
      go({ q: box.input.value.trim(), ...change(await readWhatPasses()) });
      if (refocus && matchMedia("(hover: hover)").matches) box.input.focus();
    }).catch((error) => signal.aborted || fill(notes, problem(error)));
  }

  /** Going back from an open result, or forward to it, leaves the results as they are. */
  function update(given) {
    const isShown = answer && JSON.stringify(readState(given)) === JSON.stringify(state);
    if (isShown) return openNamed(given);
    // A result that was open has just had the focus back, far down the last search's page.
    return show(given).then(() => given.get("open") || signal.aborted || scrollTo(0, 0));
  }

  async function show(given) {
    state = readState(given);
    box.input.value = state.q;
    shows.show(state.show || "people");
    folding.checked = Boolean(state.fold);
    orders.show(state.order || "score");
    await run();
    await openNamed(given);
  }

  async function openNamed(given) {
    const id = given.get("open");
    if (!id || !answer) return;
    const listed = results.grid.results.find((result) => result.id === id);
    results.open(listed ?? (await api.get(path`sightings/${id}`, { q: state.q }, signal)));
  }

  async function run() {
    const searching = next();
    const search = searchOf(state);
    [answer, searchedAt, hasNews] = [null, Date.now(), false];
    set(found, { "aria-busy": true });
    chart.wait();
    pause(results.grid.results.length ? SLOW_MS : 0, searching).then(() => {
      if (!found.hasAttribute("aria-busy")) return;
      results.clear(state.show || "people");
      results.grid.showSkeletons();
    });
    let failure = null;
    try {
      const unlike = state.like && (await api.send("POST", "search/reading", { ...search, like: null }, searching));
      answer = await api.send("POST", "search", pageOf(search, state), searching);
      typed = unlike || answer.query;
      results.show(answer, search, state, searching);
    } catch (error) {
      if (searching.aborted) return;
      failure = error;
      results.clear();
    }
    set(found, { "aria-busy": null });
    describe(failure);
    if (!answer) return FAULTY.includes(failure.code) && showPlaces(await api.get("cameras", {}, searching));
    complete(search, searching);
    if (hasNews) onNews();
  }

  /** The chart and the cameras wait for the first thumbnails, which would share the server with them. */
  async function complete(search, searching) {
    const ranked = isRanked(answer.query);
    const pictures = [...results.element.querySelectorAll("img")].slice(0, FIRST_ROW);
    await Promise.race([
      Promise.allSettled(pictures.map((picture) => picture.decode())),
      pause(SLOW_MS * 2, searching),
    ]);
    const [counts, known] = await Promise.all([
      api.send("POST", "search/histogram", search, searching),
      api.get("cameras", {}, searching),
    ]);
    chart.show(counts, ranked);
    showPlaces(known);
  }

  function showPlaces(known) {
    cameras = known.cameras;
    where.show(cameras, answer?.query, state, answer?.results ?? []);
    movement.show(cameras, answer && typed);
  }

  function describe(failure) {
    const reading = answer?.query;
    form.show(answer && typed);
    when.show(reading, state);
    if (cameras.length) showPlaces({ cameras });
    fill(offered);
    listing.hidden = skip.hidden = !answer?.total;
    orders.element.hidden = !(reading && isRanked(reading));
    fill(chipList, reading && chips(app, typed, state, edit));
    fill(tally, answer && summary(answer));
    const isBlind = answer?.coverage.some((camera) => camera.blind_s);
    const hasQuestion = answer && (reading.since || reading.until || isRanked(reading));
    const gaps = (hasQuestion || isBlind) && gapsInWords(app, answer.coverage);
    fill(
      notes,
      failure && [problem(failure, run), waysOn(failure)],
      answer?.obstacle && note(obstacleInWords(answer.obstacle)),
      reading?.notes.map((text) => note(text)),
      gaps && warning(gaps),
      answer && unexplainedWarning(app, answer, searchOf(state)),
    );
    fill(nothing, answer?.total === 0 && nobody(app, reading, state));
    chart.element.hidden = !answer || (answer.total === 0 && !gaps);
    if (!chipList.children.length && answer)
      fill(
        chipList,
        h("li.hint", "Type what a witness said, or use the filters. Add a time and a place if you know them."),
      );
  }

  /** The server has taken the refused words out, and checked that the rest passes. */
  function waysOn({ without }) {
    const search = without && button("Search without those words", () => go({ q: without }), { kind: "primary" });
    return h("div.row", search, linkButton("Start again", link("search")));
  }

  function offer(text) {
    if (!offered.children.length) fill(offered, button(text, run, { icon: "refresh", kind: "accent" }));
  }

  /** New sightings appear by themselves only where that cannot move something that is being looked at. */
  function onNews() {
    hasNews = !answer;
    if (!answer) return;
    const isInUse =
      scrollY > 0 ||
      found.matches(":hover, :focus-within") ||
      document.querySelector("dialog") ||
      results.grid.selected.length;
    const isFilling = activity.running.length && !isRanked(answer.query) && !isInUse;
    const isFirst = answer.total === 0 && !answer.query.until;
    if ((isFirst || isFilling) && Date.now() - searchedAt > (isFirst ? SLOW_MS : REFRESH_MS)) run();
    else if (
      !answer.query.until ||
      Date.parse(answer.query.until) >= searchedAt - REFRESH_MS ||
      activity.running.length
    )
      offer("Show new sightings");
  }

  function showProgress() {
    const { running } = activity;
    const sum = summing(running);
    const fraction = sum("fraction") / (running.length || 1);
    const text = `Indexing ${count(Math.max(sum("files"), running.length), "file")}: ${percent(fraction)}`;
    fill(
      set(progress, { hidden: !running.length }),
      h("span", text),
      h("progress", { value: fraction, "aria-label": "Indexing" }),
    );
    if (answer?.total === 0) fill(nothing, nobody(app, answer.query, state));
  }

  async function alertMe() {
    if (state.like.includes("@"))
      return app.toast("A box cannot be watched for. Open a match, and choose More like this.", { isProblem: true });
    const reading = await readBox();
    // A stretch of the past would never alert. Hours that recur are kept.
    const q = reword(reading, reading.since || reading.until ? { time: "" } : {});
    await editWatch(app, {
      query: searchOf({ ...state, q, since: "", until: "", recording: [] }),
      schedule: reading.since || reading.until ? reading.weekly : null,
    });
  }

  activity.on("sighting", onNews, signal);
  activity.on("jobs", showProgress, signal);
  showProgress();
  update(parameters);
  const alerting = app.can("operator") && button(h("span", "Alert me"), alertMe, { icon: "alerts" });
  const top = h(
    "header.top",
    h("h1.unseen", "Search"),
    h("div.row", box.element, alerting),
    h("div.row", opener, chipList, progress),
  );
  return { element: h("div.search", top, filters, found), update };
}

function summary({ query, total, likely, coverage }) {
  const sum = summing(coverage);
  const searched = [
    sum("searched_s") && `${duration(sum("searched_s"))} of video`,
    sum("photos") && count(sum("photos"), "photo"),
  ];
  const source = searched.some(Boolean) ? ` in ${searched.filter(Boolean).join(" and ")}` : "";
  if (!isRanked(query)) return [h("strong", count(total, "sighting")), source];
  return [
    h("strong", likely ? count(likely, "likely match", "likely matches") : "No likely match"),
    ` among ${count(total, "sighting")}${source}`,
  ];
}

function nobody({ can, activity }, reading, { recording }) {
  if (reading.movement.some(({ implied }) => !implied))
    return empty("movement", "Nobody moved like that", "Take out the movement above to look more widely.");
  if (reading.since || reading.until || reading.weekly || reading.cameras || reading.zones.length) {
    return empty(
      "search",
      "Nobody at that time and place",
      "Take out the time or the place above to look more widely.",
    );
  }
  if (activity.running.length) return empty("clock", "Indexing has begun", "People appear here as they are found.");
  if (recording.length)
    return empty("recordings", "No sightings in the chosen recordings", "Take them out above to look more widely.");
  if (!can("operator"))
    return empty("cameras", "No sightings yet", "Ask an operator to upload footage, or an admin to add a camera.");
  return empty(
    "upload",
    "No sightings yet",
    "Give passerby some footage. Everyone in it can then be found by description.",
    linkButton("Upload clips or photos", link("upload"), { icon: "upload", kind: "primary" }),
    can("admin", true) && linkButton("Add a camera", link("cameras"), { icon: "cameras" }),
  );
}
