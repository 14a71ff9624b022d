// Sightings as tiles under headings. It is one stop for Tab: arrows move, Enter opens and Space selects.
import { media, path } from "../lib/api.js";
import { h, set } from "../lib/dom.js";
import { verdictOf } from "../lib/verdict.js";
import { count, sightingName } from "../lib/words.js";
import { iconButton } from "./controls.js";
import { crop } from "./crop.js";
import { outline } from "./outline.js";
import { previews } from "./preview.js";

/** About so many are asked for at once. Lazy pictures wait for the page to be laid out. */
export const FIRST_ROW = 12;
const SKELETONS = 24;
const PICTURE_PX = 640;

export class Grid {
  element = h("div.grid", { onkeydown: (event) => this.#onKey(event) });
  #app;
  #options;
  #preview;
  #sections = new Map();
  #tiles = new Map();
  #anchor = null;

  /** The options are `onOpen`, and where they apply `onSelect` and `onMark`. */
  constructor(app, signal, options) {
    this.#app = app;
    this.#options = options;
    this.#preview = previews(app, signal);
    this.reset();
  }

  /** `show` is "people", "faces" or "pictures". A ranked grid shows scores, and takes marks. */
  reset({ show = "people", isRanked = false } = {}) {
    Object.assign(this, { show, isRanked });
    set(this.element, { "data-show": show }).replaceChildren();
    this.#sections.clear();
    this.#tiles.clear();
    this.#anchor = null;
    this.#selectionChanged();
  }

  showSkeletons() {
    const tiles = Array.from({ length: SKELETONS }, () => h("div.tile", h("div.picture.skeleton"), h("div.caption")));
    this.element.append(h("section", h("h2", { "aria-hidden": true }, "Searching…"), h("div.tiles", tiles)));
  }

  /** Sections stand in the order in which they are first asked for. */
  section(title, about) {
    if (!this.#sections.has(title)) {
      this.#sections.set(title, h("div.tiles"));
      this.element.append(h("section", h("h2", title, about && h("small", about)), this.#sections.get(title)));
    }
    return this.#sections.get(title);
  }

  add(result, section) {
    if (this.#tiles.has(result.id)) return;
    const tile = this.#tile(result);
    this.#tiles.set(result.id, { result, tile });
    section.append(tile);
    this.showMark(result);
  }

  /** In the order shown. */
  get results() {
    return [...this.element.querySelectorAll("[data-id]")].map((tile) => this.#tiles.get(tile.dataset.id).result);
  }

  get selected() {
    return this.results.filter((result) => this.#checkbox(result)?.checked);
  }

  select(results, checked) {
    for (const result of results) set(this.#checkbox(result), { checked });
    this.#selectionChanged();
  }

  showMark(result) {
    const tile = this.#tiles.get(result.id)?.tile;
    if (!tile) return;
    set(tile, { "data-mark": result.mark === null ? null : String(result.mark) });
    tile.querySelectorAll(".marks button").forEach((each, at) => set(each, { "aria-pressed": result.mark === !at }));
  }

  focus(result) {
    const opener = this.#tiles.get(result?.id)?.tile.querySelector(".open");
    if (!opener) return;
    set(this.element.querySelector('.open[tabindex="0"]'), { tabindex: -1 });
    set(opener, { tabindex: 0 }).focus();
  }

  #tile(result) {
    const { clock } = this.#app;
    const { onOpen, onSelect, onMark } = this.#options;
    const name = sightingName(clock, result);
    const mark = (right) => () => onMark(result, result.mark === right ? null : right);
    const verdict = this.isRanked && verdictOf(result);
    const open = h(
      "button.open",
      { type: "button", tabindex: this.#tiles.size ? -1 : 0, onclick: (event) => this.#onClick(event, result, onOpen) },
      h("span.picture", this.#picture(result), this.isRanked && h("span.score", result.score.toFixed(2))),
      h(
        "span.caption",
        h("strong", result.camera),
        h("span", result.start_is_guess && "~ ", clock.moment(result.start)),
        result.folded?.length > 0 && h("span.folded", `and ${count(result.folded.length, "more sighting")}`),
        verdict &&
          h("span.verdict", { "data-tone": verdict.tone, title: verdict.title }, verdict.terms || verdict.title),
      ),
    );
    const tile = h(
      result.likely && this.isRanked ? "div.tile.likely" : "div.tile",
      { "data-id": result.id, "data-verdict": result.verdict },
      open,
      onSelect &&
        h("input.tick", {
          type: "checkbox",
          tabindex: -1,
          "aria-label": `Select ${name}`,
          onclick: (event) => this.#toggle(result, event.target.checked, event.shiftKey),
        }),
      onMark &&
        this.isRanked &&
        h(
          "div.marks",
          iconButton("check", "Right", mark(true), { tabindex: -1 }),
          iconButton("close", "Wrong", mark(false), { tabindex: -1 }),
        ),
    );
    if (this.show !== "pictures") this.#preview(open, result.id);
    return tile;
  }

  #picture(result) {
    const thumbnail = media(result.thumbnail, { part: this.show === "faces" ? "face" : null });
    if (this.show !== "pictures") return crop(thumbnail, "", this.#tiles.size < FIRST_ROW ? "eager" : "lazy");
    const picture = h("img", { alt: "", loading: "lazy" });
    const addOutline = async () => {
      const sighting = await this.#app.api.get(path`sightings/${result.id}`);
      if (picture.src.includes("/frame")) picture.after(outline(sighting.size, sighting.box).element);
    };
    picture.addEventListener("load", addOutline, { once: true });
    picture.addEventListener("error", () => set(picture, { src: thumbnail }), { once: true });
    return set(picture, { src: path`api/sightings/${result.id}/frame?size=${PICTURE_PX}` });
  }

  #checkbox(result) {
    return this.#tiles.get(result.id).tile.querySelector(".tick");
  }

  #onClick(event, result, onOpen) {
    const isSelecting = event.pointerType && (event.shiftKey || this.element.classList.contains("selecting"));
    if (isSelecting && this.#checkbox(result)) this.#toggle(result, !this.#checkbox(result).checked, event.shiftKey);
    else onOpen(result);
  }

  #toggle(result, checked, isRange) {
    const all = this.results;
    const ends = [result, (isRange && this.#anchor) || result].map((each) => all.indexOf(each));
    this.#anchor = result;
    this.select(all.slice(Math.min(...ends), Math.max(...ends) + 1), checked);
  }

  #selectionChanged() {
    const selected = this.selected;
    this.element.classList.toggle("selecting", selected.length > 0);
    this.#options.onSelect?.(selected);
  }

  #onKey(event) {
    const result = this.#tiles.get(event.target.closest("[data-id]")?.dataset.id)?.result;
    if (!result || event.ctrlKey || event.metaKey || event.altKey) return;
    const all = this.results;
    const at = all.indexOf(result);
    const actions = {
      ArrowLeft: () => this.focus(all[at - 1]),
      ArrowRight: () => this.focus(all[at + 1]),
      ArrowUp: () => this.focus(this.#inNextRow(result, all.slice(0, at).reverse())),
      ArrowDown: () => this.focus(this.#inNextRow(result, all.slice(at + 1))),
      ...(this.#options.onSelect && {
        " ": () => this.#toggle(result, !this.#checkbox(result).checked, event.shiftKey),
        Escape: () => this.select(all, false),
      }),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  }

  /** The nearest tile of the first other row among `others`. */
  #inNextRow(result, others) {
    const place = (each) => this.#tiles.get(each.id).tile.getBoundingClientRect();
    const from = place(result);
    let best = null;
    for (const other of others) {
      const { top, left } = place(other);
      if (top === from.top) continue;
      if (best && top !== best.top) break;
      if (!best || Math.abs(left - from.left) < Math.abs(best.left - from.left)) best = { other, top, left };
    }
    return best?.other;
  }
}
