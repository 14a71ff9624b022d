// One sighting, large: its clip, the evidence term by term, and what can be done with it.
import { link } from "../lib/address.js";
import { media, path } from "../lib/api.js";
import { fill, h, isTyping, latest, refill, set } from "../lib/dom.js";
import { verdictOf } from "../lib/verdict.js";
import { duration, percent } from "../lib/words.js";
import { collect } from "./collect.js";
import { button, field, iconButton, linkButton } from "./controls.js";
import { crop } from "./crop.js";
import { formDialog, showDialog } from "./dialog.js";
import { icon } from "./icons.js";
import { note, problem } from "./notices.js";
import { player } from "./player.js";

const CONVINCING = 0.5;
const FAILING = 0.2;

const isJudged = (result) => result.matches.length > 0 || Boolean(result.resemblance);

/**
 * `results` gives the list to step through, which may grow. `search` gives the search that found a result.
 * `onShow` hears of each result shown, and `onClose` of the last one.
 */
export function openViewer(app, first, { results, search = () => ({}), onMark, onShow, onClose }) {
  const next = latest();
  const stage = h("div.stage");
  const panel = h("div.details");
  const place = h("span.muted");
  const back = iconButton("left", "Previous", () => step(-1));
  const forward = iconButton("right", "Next", () => step(1));
  const close = iconButton("close", "Close", () => dialog.close(), { autofocus: true });
  let result, sighting;

  function step(by) {
    const all = results();
    const other = all[all.indexOf(result) + by];
    if (other) show(other);
  }

  async function show(chosen) {
    const signal = next();
    const all = results();
    const at = all.indexOf(chosen);
    [result, sighting] = [chosen, null];
    fill(place, at >= 0 && `No. ${at + 1}`);
    set(back, { "aria-disabled": at <= 0 });
    set(forward, { "aria-disabled": at === all.length - 1 });
    fill(stage);
    describe();
    onShow?.(result);
    try {
      sighting = await app.api.get(path`sightings/${result.id}`, {}, signal);
      fill(stage, player(app, sighting, signal));
      describe();
    } catch (error) {
      if (!signal.aborted) fill(stage, problem(error));
    }
  }

  async function mark(right) {
    await onMark(result, result.mark === right ? null : right);
    describe();
  }

  const addToCase = () => collect(app, [result], search(result));

  function describe() {
    const hadFocus = panel.contains(document.activeElement);
    const marker = (right, text, iconName) =>
      button(text, () => mark(right), { icon: iconName, "aria-pressed": result.mark === right, "data-key": text });
    refill(
      panel,
      summary(app, result),
      result.start_is_guess && note("The file does not say when it was made, so this time is a guess."),
      isJudged(result) && evidence(result),
      onMark && h("div.pair", marker(true, "Right", "check"), marker(false, "Wrong", "close")),
      h(
        "div.actions",
        app.can("operator") && button("Add to case", addToCase, { icon: "cases", kind: "primary", "data-key": "case" }),
        linkButton("More like this", link("search", { like: result.id }), { icon: "alike", "data-key": "alike" }),
        sighting?.original &&
          linkButton("Download the original", media(sighting.original), { icon: "download", download: true }),
        sighting &&
          sighting.kind !== "live" &&
          app.can(result.start_is_guess ? "operator" : "admin") &&
          button("Correct the time", () => correctTime(app, result), {
            icon: "clock",
            kind: result.start_is_guess ? "plain" : "quiet",
          }),
        elsewhere("Open the page it came from", result.page),
        elsewhere("Open the original", result.clip_url ?? (sighting?.kind === "photo" && result.source)),
      ),
      h(
        "dl.facts",
        h("dt", "Source"),
        h("dd", result.source),
        result.location && [h("dt", "Place"), h("dd", result.location.map((each) => each.toFixed(5)).join(", "))],
      ),
    );
    if (hadFocus && !panel.contains(document.activeElement)) close.focus();
  }

  function onkeydown(event) {
    const keys = {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      ...(onMark && { y: () => mark(true), n: () => mark(false) }),
      ...(app.can("operator") && { c: addToCase }),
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
    onClose?.(result);
  });
  showDialog(dialog);
  show(first);
}

async function correctTime({ api, clock, redraw }, result) {
  const input = h("input", {
    type: "datetime-local",
    name: "start",
    step: 1,
    required: true,
    autofocus: true,
    value: clock.field(result.start),
  });
  const submit = (fields) => api.send("PUT", path`sightings/${result.id}/start`, fields);
  const asking = field(
    `When this person appeared, in ${clock.zone} time`,
    input,
    "Everyone else in the same file moves with it.",
  );
  if (await formDialog({ title: "Correct the time", action: "Save", submit }, asking)) redraw();
}

function summary({ clock }, result) {
  const seconds = (new Date(result.end) - new Date(result.start)) / 1000;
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

function evidence({ matches, resemblance, failed }) {
  const rows = matches.map(({ attribute, words, probability, group, negated, implied }) => {
    // These rule nobody out by being weak.
    const isWeak = (implied || (attribute === "text" && !negated)) && !failed.includes(words);
    const doubt = isWeak ? "unknown" : probability >= FAILING ? "unsure" : "bad";
    const verdict = probability === null ? "unknown" : probability >= CONVINCING ? "good" : doubt;
    const isAlternative = group !== null && matches.find((other) => other.group === group).words !== words;
    return h(
      `li.${verdict}`,
      icon({ unknown: "minus", good: "check", unsure: "info", bad: "close" }[verdict]),
      h("span", isAlternative && h("span.muted", "or "), words),
      h("strong", probability === null ? "not visible" : percent(probability)),
      h("span.bar", { css: { "--share": percent(probability ?? 0) } }),
    );
  });
  const beaten = `${Math.min(Math.floor(resemblance * 1000) / 10, 99.9)}%`;
  const whole = resemblance !== null && h("p.muted.whole", `As a whole, a closer match than ${beaten} of ordinary people.`);
  return h("section", h("h3", "Evidence"), h("ul.evidence", rows), whole);
}

/** The address comes from an imported list or another system, so only the web's own schemes are linked. */
function elsewhere(text, url) {
  if (!/^https?:\/\//i.test(url || "")) return null;
  return linkButton(text, url, { icon: "external", target: "_blank", rel: "noopener noreferrer" });
}
