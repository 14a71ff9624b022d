// A journey's steps along the clock, in a lane for each camera.
import { h } from "../lib/dom.js";
import { percent } from "../lib/words.js";

export function timeline({ clock }, steps, onOpen) {
  const since = Math.min(...steps.map(({ start }) => Date.parse(start)));
  const until = Math.max(...steps.map(({ end }) => Date.parse(end)));
  const share = (moment) => (Date.parse(moment) - since) / (until - since || 1);

  function bar(step) {
    const number = steps.indexOf(step) + 1;
    const name = `Step ${number}: ${step.camera}, ${clock.time(step.start)}`;
    const css = { "--from": percent(share(step.start)), "--length": percent(share(step.end) - share(step.start)) };
    const attributes = { type: "button", css, title: name, "aria-label": name, "data-link": step.link };
    return h("button", { ...attributes, "data-key": `bar ${step.id}`, onclick: () => onOpen(step) }, number);
  }

  const lanes = [...new Set(steps.map(({ camera }) => camera))].map((camera) => [
    h("strong", camera),
    h("div.track", steps.filter((step) => step.camera === camera).map(bar)),
  ]);
  const ends = [since, until].map((moment) => h("span", clock.moment(moment)));
  return h("div.card.timeline", { role: "group", "aria-label": "Timeline" }, lanes, h("div.ends", ends));
}
