// One sighting, large: its clip, the evidence term by term, and what can be done with it.
import { drawBox } from "../follow/drawing.js";
import { strip } from "../follow/strip.js";
import { historyEntry, link } from "../lib/address.js";
import { media, path } from "../lib/api.js";
import { fill, h, isTyping, latest, pause, refill, set } from "../lib/dom.js";
import { matchInWords, verdictOf } from "../lib/verdict.js";
import { duration, percent, secondsOf } from "../lib/words.js";
import { sightingActions } from "../recordings/actions.js";
import { collect } from "./collect.js";
import { button, iconButton, linkButton } from "./controls.js";
import { crop } from "./crop.js";
import { fullDescription } from "./description.js";
import { showDialog } from "./dialog.js";
import { icon } from "./icons.js";
import { note, problem } from "./notices.js";
import { player } from "./player.js";

const CONVINCING = 0.5;
const FAILING = 0.2;
const CLIP_POLL_MS = 1000;
const CLIP_DUE_MS = 20_000;

const isJudged = (result) => result.matches.length > 0 || Boolean(result.resemblance);

/**
 * `results` gives the list to step through, which may grow. `search` gives the search that found a result.
 * `onShow` hears of each result shown, and `onClose` of the last one. `addressOf` gives the address with a result open,
 * or with none. `extra` gives an `element` to show with a result and a `still` for want of its clip, and `keys` their keys.
 */
export function openViewer(app, first, options) {
  const { results, search = () => ({}), addressOf, extra, onMark, onShow, onClose } = options;
  const entry = historyEntry(addressOf);
  const next = latest();
  const stage = h("div.stage");
  const panel = h("div.details");
  const place = h("span.muted");
  const back = iconButton("left", "Previous", () => step(-1));
  const forward = iconButton("right", "Next", () => step(1));
  const close = iconButton("close", "Close", () => dialog.close(), { autofocus: true });
  const description = fullDescription();
  let result, sighting, company;

  function step(by) {
    const all = results();
    const other = all[all.indexOf(result) + by];
    if (other) show(other);
  }

  async function show(chosen) {
    const signal = next();
    const all = results();
    const at = all.indexOf(chosen);
    [result, sighting, company] = [chosen, null, []];
    fill(place, at >= 0 && `No. ${at + 1}`);
    set(back, { "aria-disabled": at <= 0 });
    set(forward, { "aria-disabled": at === all.length - 1 });
    fill(stage);
    onShow?.(result);
    entry.show(result);
    describe();
    try {
      sighting = await app.api.get(path`sightings/${result.id}`, {}, signal);
      fill(stage, player(app, sighting, signal, extra?.().still));
      describe();
      ({ results: company } = await app.api.get(path`sightings/${result.id}/company`, {}, signal));
      if (company.length) describe();
      await awaitClip(signal);
    } catch (error) {
      if (!signal.aborted)
        fill(
          stage,
          problem(error, () => show(chosen)),
        );
    }
  }

  /** A live sighting's clip is cut when the person has left. */
  async function awaitClip(signal) {
    let movedAt = Date.now();
    while (sighting.kind === "live" && !sighting.clip && !sighting.clip_url) {
      await pause(Date.now() - movedAt < CLIP_DUE_MS ? CLIP_POLL_MS : CLIP_DUE_MS, signal);
      const fresh = await app.api.get(path`sightings/${result.id}`, {}, signal);
      if (fresh.end !== sighting.end) movedAt = Date.now();
      if (fresh.clip || fresh.clip_url) fill(stage, player(app, fresh, signal, extra?.().still));
      const isNews = fresh.end !== sighting.end || fresh.clip || fresh.clip_url;
      sighting = fresh;
      if (isNews) describe();
    }
  }

  async function mark(right) {
    await onMark(result, result.mark === right ? null : right);
    describe();
  }

  const addToCase = () => collect(app, [result], search(result));
  const openAmong = (other, others) => openViewer(app, other, { results: () => others });
  const journeyLink = () => link("journey", { id: result.id });

  function describe() {
    const focused = panel.contains(document.activeElement) && document.activeElement;
    const marker = (right, text, iconName) =>
      button(text, () => mark(right), { icon: iconName, "aria-pressed": result.mark === right, "data-key": text });
    refill(
      panel,
      summary(app, { ...result, end: sighting?.end ?? result.end }),
      extra?.().element,
      result.start_is_guess && note("The file does not say when it was made, so this time is a guess."),
      isJudged(result) && evidence(app, result),
      onMark && h("div.pair", marker(true, "Right", "check"), marker(false, "Wrong", "close")),
      h(
        "div.actions",
        app.can("operator") && button("Add to case", addToCase, { icon: "cases", kind: "primary", "data-key": "case" }),
        linkButton("Follow this person", journeyLink(), { icon: "movement", "data-key": "follow" }),
        linkButton("More like this", link("search", { like: result.id }), { icon: "alike", "data-key": "alike" }),
        sighting?.frame &&
          button("Search from a box", () => drawBox(app, stage, sighting), { icon: "edit", "data-key": "box" }),
        sighting?.original &&
          linkButton("Download the original", media(sighting.original), { icon: "download", download: true }),
        elsewhere("Open the page it came from", result.page),
        elsewhere("Open the original", (sighting ?? result).clip_url ?? (sighting?.kind === "photo" && result.source)),
      ),
      strip(app, "Probably the same person", result.folded, openAmong),
      strip(app, "Also in view", company, openAmong),
      description(sighting),
      sighting && sightingActions(app, sighting),
      h(
        "dl.facts",
        h("dt", "Source"),
        h("dd", /^\w+:\/\//.test(result.source) ? result.source : result.source.split(/[\\/]/).at(-1)),
        result.location && [h("dt", "Place"), h("dd", result.location.map((each) => each.toFixed(5)).join(", "))],
      ),
    );
    if (focused && !panel.contains(document.activeElement)) (focused.isConnected ? focused : close).focus();
  }

  function onkeydown(event) {
    const keys = {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      j: () => (location.hash = journeyLink()),
      ...(onMark && { y: () => mark(true), n: () => mark(false) }),
      ...(app.can("operator") && { c: addToCase }),
      ...options.keys,
    };
    if (isTyping(event) || event.target.matches("video") || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  }

  const dialog = h(
    "dialog.viewer",
    { "aria-label": "Sighting", onkeydown, onclick: (event) => event.target === dialog && dialog.close() },
    stage,
    h("div.side", h("header", h("div.row", back, forward, place), close), panel),
  );
  dialog.addEventListener("close", () => {
    next();
    entry.leave();
    onClose?.(result);
  });
  showDialog(dialog);
  show(first);
}

function summary({ clock }, result) {
  const seconds = secondsOf(result);
  const verdict = isJudged(result) && verdictOf(result);
  return h(
    "div.summary",
    crop(media(result.thumbnail), "The person"),
    h(
      "div",
      h("h2", result.camera),
      h("p", clock.day(result.start)),
      h("p", clock.time(result.start), seconds >= 1 && h("span.muted", ` · ${duration(seconds)} in view`)),
      verdict && h(verdict.tone ? `span.pill.${verdict.tone}` : "span.pill", verdict.title),
      verdict?.terms && h("p.muted", verdict.terms),
    ),
  );
}

function evidence({ clock }, { matches, resemblance, failed }) {
  const rows = matches.map((match) => {
    const { attribute, words, probability, group, negated, implied, at } = match;
    // These rule nobody out by being weak.
    const isWeak = (implied || (attribute === "text" && !negated)) && !failed.includes(words);
    const doubt = isWeak ? "unknown" : probability >= FAILING ? "unsure" : "bad";
    const verdict = probability === null ? "unknown" : probability >= CONVINCING ? "good" : doubt;
    const isAlternative = group !== null && matches.find((other) => other.group === group).words !== words;
    return h(
      `li.${verdict}`,
      icon({ unknown: "minus", good: "check", unsure: "info", bad: "close" }[verdict]),
      h("span", isAlternative && h("span.muted", "or "), words),
      h("strong", matchInWords(match), at && `, at ${clock.time(at)}`),
      attribute !== "movement" && h("span.bar", { css: { "--share": percent(probability ?? 0) } }),
    );
  });
  const beaten = `${Math.min(Math.floor(resemblance * 1000) / 10, 99.9)}%`;
  const whole =
    resemblance !== null && h("p.muted.whole", `As a whole, a closer match than ${beaten} of ordinary people.`);
  return h("section", h("h3", "Evidence"), h("ul.evidence", rows), whole);
}

/** The address comes from an imported list or another system, so only the web's own schemes are linked. */
function elsewhere(text, url) {
  if (!/^https?:\/\//i.test(url || "")) return null;
  return linkButton(text, url, { icon: "external", target: "_blank", rel: "noopener noreferrer" });
}
