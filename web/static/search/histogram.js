// Sightings over time, above each camera's strip of footage and gaps. Choosing bars narrows the search to them.
import { button } from "../components/controls.js";
import { address, link } from "../lib/address.js";
import { fill, h, set } from "../lib/dom.js";
import { count, duration, percent, summing } from "../lib/words.js";
import { readState } from "./state.js";

const MOST_LANES = 4;
const REASONS = { dark: "too dark", covered: "covered", blinded: "blinded by light" };
const DAY_MS = 86_400_000;

export function histogram({ clock }, onChoose) {
  const readout = h("span.readout", { "aria-live": "polite" });
  const bars = h("div.bars", {
    tabindex: 0,
    role: "group",
    "aria-label": "Sightings over time. Arrow keys move, Shift extends, and Enter narrows the search.",
    onpointerdown,
    onpointermove: (event) => point(binAt(event)),
    onpointerup: () => anchor !== null && choose(),
    onpointerleave: clear,
    onpointercancel: clear,
    onfocus: unfold,
    onblur: clear,
    onkeydown,
  });
  const lanes = h("div.lanes");
  const axis = h("div.axis");
  const legend = h("span.legend");
  const more = h("a.more", "Counts and export");
  const opener = button("Show the chart", () => bars.focus(), { kind: "link", tabindex: -1 });
  let bins = [];
  let isRanked = false;
  let cursor = null;
  let anchor = null;

  const chosen = () => bins.slice(Math.min(cursor, anchor ?? cursor), Math.max(cursor, anchor ?? cursor) + 1);

  /** On a phone it starts folded, or the first screen would hold no result. */
  function unfold() {
    element.classList.add("unfolded");
  }

  function binAt({ clientX }) {
    const { left, width } = bars.getBoundingClientRect();
    return Math.floor(((clientX - left) / width) * bins.length);
  }

  function point(at) {
    if (!bins.length) return;
    cursor = Math.max(0, Math.min(bins.length - 1, at));
    const span = chosen();
    // Whoever stays is in several bars, and counts once.
    const later = summing(span.slice(1));
    const [total, likely] = [span[0].total + later("arrived"), span[0].likely + later("arrived_likely")];
    bins.forEach((bin, place) => bars.children[place].classList.toggle("chosen", span.includes(bin)));
    const found = `${count(total, "sighting")}${isRanked ? `, ${likely.toLocaleString()} likely` : ""}`;
    fill(readout, `${clock.span(span[0].since, span.at(-1).until)}: ${found}`);
  }

  function clear() {
    cursor = anchor = null;
    for (const bar of bars.children) bar.classList.remove("chosen");
    fill(readout);
  }

  function choose() {
    const span = chosen();
    clear();
    if (span.length) onChoose({ since: span[0].since, until: span.at(-1).until });
  }

  function onpointerdown(event) {
    if (event.button) return;
    bars.setPointerCapture(event.pointerId);
    anchor = null;
    point(binAt(event));
    anchor = cursor;
  }

  function onkeydown(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === "Enter" && cursor !== null) choose();
    if (!by) return;
    anchor = event.shiftKey ? (anchor ?? cursor) : null;
    point(cursor === null ? 0 : cursor + by);
  }

  function show(answer, ranked) {
    [bins, isRanked] = [answer.bins, ranked];
    const most = Math.max(1, ...bins.map((bin) => bin.total));
    // By the square root, so that one match among thousands of others can still be seen.
    const height = (number) => percent(Math.sqrt(number / most));
    const bar = (bin) =>
      h("span", { css: { "--all": height(bin.total), "--likely": height(ranked ? bin.likely : bin.total) } });
    fill(set(bars, { "aria-busy": null }), bins.map(bar));
    for (const part of [lanes, axis, legend]) fill(part);
    clear();
    if (!bins.length) return;

    const [first, last] = [Date.parse(bins[0].since), Date.parse(bins.at(-1).until)];
    const share = (moment) => Math.max(0, Math.min(1, (Date.parse(moment) - first) / (last - first)));
    const stretch = (camera, { kind, text, since, until }) =>
      h(`span.${kind}`, {
        title: `${camera}: ${text}, ${clock.span(since, until)}`,
        css: { left: `${100 * share(since)}%`, right: `${100 - 100 * share(until)}%` },
      });
    const video = answer.coverage.filter((camera) => camera.searched_s || camera.gap_count);
    function lane({ camera, gaps }) {
      const filmed = answer.footage.find((each) => each.camera === camera)?.stretches ?? [];
      const parts = [
        ...filmed.map(([since, until]) => ({ since, until, kind: "searched", text: "searched" })),
        ...gaps.map((gap) => ({ ...gap, kind: "gap", text: REASONS[gap.reason] ?? "not analysed" })),
      ];
      // The shortest lie on top, so that neither footage nor a gap hides the other.
      const length = ({ since, until }) => Date.parse(until) - Date.parse(since);
      const drawn = parts.sort((a, b) => length(b) - length(a)).map((part) => stretch(camera, part));
      return h("div.lane", h("span.name", { title: camera }, camera), drawn);
    }
    // Those with any footage come first, and of them those with the most missing.
    const shown = video.toSorted((a, b) => !a.searched_s - !b.searched_s || b.gap_s - a.gap_s).slice(0, MOST_LANES);
    fill(lanes, shown.map(lane));
    const tick = (moment) => (last - first > 4 * DAY_MS ? clock.date(moment) : clock.brief(moment));
    const end = (moment) => h("span", clock.briefMoment(moment));
    const minor = (part) => {
      const { since } = bins[Math.floor(part * bins.length)];
      return h("span.minor", { css: { left: percent(share(since)) } }, tick(since));
    };
    fill(axis, end(first), bins.length >= 12 && [0.25, 0.5, 0.75].map(minor), end(last));
    fill(
      legend,
      ranked ? [h("span.key.likely", "Likely"), h("span.key.all", "Others")] : h("span.key.likely", "Sightings"),
      video.length > 0 &&
        h(
          "span.key.searched",
          "Footage",
          video.length > shown.length && ` (${shown.length} of ${video.length} cameras)`,
        ),
      video.some((camera) => camera.gap_count) && h("span.key.gap", "Not analysed"),
    );
  }

  function wait() {
    set(bars, { "aria-busy": true });
    set(more, { href: link("counts", readState(address().parameters)) });
  }

  const element = h("div.histogram", h("div.above", legend, readout), h("div.plot", bars, lanes, axis), opener, more);
  return { element, show, wait };
}

/** What was not searched, in words, so that finding nobody is not mistaken for nobody being there. */
export function gapsInWords({ clock }, coverage) {
  const gappy = coverage.filter((camera) => camera.gap_count);
  if (!gappy.length) return null;
  const line = ({ camera, gap_s, gap_count, gaps }) => {
    const listed = gaps
      .map(({ since, until, reason }) => clock.span(since, until) + (reason ? ` (${REASONS[reason]})` : ""))
      .join("; ");
    return h(
      "li",
      h("strong", camera),
      ` ${duration(gap_s)}: ${listed}`,
      gap_count > gaps.length && `; and ${gap_count - gaps.length} shorter`,
    );
  };
  const summary = `Some of this time was not analysed on ${count(gappy.length, "camera")}. Someone may have passed then.`;
  return h("details", h("summary", summary), h("ul", gappy.map(line)));
}
