// The results of a search: an endless grid, its marks, its selection and its viewer.
import { collect } from "../components/collect.js";
import { button, iconButton, linkButton } from "../components/controls.js";
import { Grid } from "../components/grid.js";
import { problem } from "../components/notices.js";
import { openViewer } from "../components/viewer.js";
import { link } from "../lib/address.js";
import { path } from "../lib/api.js";
import { fill, h, refill, set } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { listingOf } from "./state.js";

const PAGE = 60;
/** Only the results of one page are folded together. */
const FOLDED_PAGE = 240;
const MOST_SELECTED = 500;
const AHEAD = 5;

export function isRanked(reading) {
  return Boolean(reading.terms.length || reading.phrases.length || reading.like);
}

/** What asks for a page of a search's results. */
export function pageOf(search, state, cursor) {
  return { ...search, ...listingOf(state), limit: state.fold ? FOLDED_PAGE : PAGE, cursor };
}

export class Results {
  #app;
  #end = h("div.end");
  #bar = h("div.selection", { role: "group", "aria-label": "Selection", hidden: true });
  #watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && this.#more(), { rootMargin: "1200px" });
  #onMarked;
  /** The search that is shown: `{ search, state, signal, cursor }`. */
  #shown = null;

  constructor(app, signal, onMarked) {
    this.#app = app;
    this.#onMarked = onMarked;
    const forOperators = {
      onSelect: (results) => this.#showSelection(results),
      onMark: (...mark) => this.#mark(...mark),
    };
    this.grid = new Grid(app, signal, {
      onOpen: (result) => this.open(result),
      ...(app.can("operator") && forOperators),
    });
    this.element = h("div", this.grid.element, this.#end, this.#bar);
    signal.addEventListener("abort", () => this.#watcher.disconnect());
  }

  clear(show) {
    this.#shown = null;
    this.grid.reset({ show });
    fill(this.#end);
  }

  show(answer, search, state, signal) {
    this.#shown = { search, state, signal };
    this.grid.reset({ show: state.show || "people", isRanked: isRanked(answer.query) });
    if (this.#isByScore && answer.likely) this.grid.section("Likely matches", answer.likely.toLocaleString());
    this.#add(answer);
  }

  open(first) {
    const { search, state } = this.#shown;
    openViewer(this.#app, first, {
      results: () => this.grid.results,
      search: () => search,
      onMark: this.grid.isRanked && this.#app.can("operator") ? (...mark) => this.#mark(...mark) : null,
      addressOf: (result) => link("search", { ...state, open: result?.id }),
      onShow: (result) => this.grid.results.slice(-AHEAD).includes(result) && this.#more(),
      onClose: (result) => this.grid.focus(result),
    });
  }

  get #isByScore() {
    return this.grid.isRanked && this.#shown.state.order !== "time";
  }

  #add(answer) {
    const { grid } = this;
    const others = answer.likely ? "Everyone else" : "Nearest to the description";
    for (const result of answer.results) {
      if (!this.#isByScore) grid.add(result, grid.section(this.#app.clock.day(result.start)));
      else grid.add(result, result.likely ? grid.section("Likely matches") : grid.section(others, "best first"));
    }
    this.#shown.cursor = answer.next;
    fill(this.#end, answer.next && h("p.muted", "Loading more…"));
    // Observing anew reports an end that is still in view.
    this.#watcher.disconnect();
    this.#watcher.observe(this.#end);
  }

  async #more() {
    const shown = this.#shown;
    if (!shown?.cursor || shown.signal.aborted) return;
    const { cursor, search, state, signal } = shown;
    shown.cursor = null;
    try {
      this.#add(await this.#app.api.send("POST", "search", pageOf(search, state, cursor), signal));
    } catch (error) {
      shown.cursor = cursor;
      if (!signal.aborted)
        fill(
          this.#end,
          problem(error, () => this.#more()),
        );
    }
  }

  async #mark(result, right) {
    await this.#app.api.send("PUT", path`sightings/${result.id}/mark`, { search: this.#shown.search, right });
    result.mark = right;
    this.grid.showMark(result);
    this.#onMarked();
  }

  #showSelection(results) {
    set(this.#bar, { hidden: !results.length });
    if (!results.length) return;
    const { grid } = this;
    const all = results.flatMap((result) => [result, ...result.folded]);
    const zip = this.#app.api.keyed("pictures", { show: grid.show, sighting: all.map((result) => result.id) });
    refill(
      this.#bar,
      iconButton("close", "Clear the selection", () => grid.select(results, false)),
      h("strong", `${all.length.toLocaleString()} selected`),
      button("All shown", () => grid.select(grid.results.slice(0, MOST_SELECTED), true), {
        kind: "quiet",
        "data-key": "all",
      }),
      all.length > MOST_SELECTED
        ? h("span", `Choose at most ${count(MOST_SELECTED, "sighting")}.`)
        : [
            linkButton("Download", zip, { icon: "download", download: true }),
            button("Add to case", () => collect(this.#app, all, this.#shown.search), {
              icon: "cases",
              kind: "primary",
            }),
          ],
    );
  }
}
