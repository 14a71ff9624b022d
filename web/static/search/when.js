// The time of a search: presets, or two moments on the site's clock.
import { button, field } from "../components/controls.js";
import { h, set } from "../lib/dom.js";
import { label } from "../lib/words.js";
import { fold } from "./form.js";
import { reword } from "./wording.js";

const PRESETS = ["", "last hour", "today", "yesterday", "last 7 days"];

/** A change for `edit`, which replaces the search's time. */
export function withTime({ words = "", since = "", until = "" } = {}) {
  return (reading) => ({ q: reword(reading, { time: words }), since, until });
}

export function whenPanel({ clock }, edit) {
  const presets = PRESETS.map((words) =>
    h("button.choice", { type: "button", onclick: () => edit(withTime({ words })) }, label(words || "any time")),
  );
  const [since, until] = [0, 1].map(() =>
    h("input", { type: "datetime-local", min: "1900-01-01T00:00", max: "2199-01-01T00:00", step: 1, oninput: check }),
  );

  function check() {
    until.setCustomValidity(until.value && until.value < since.value ? "This lies before the start." : "");
  }

  /** Not at each change, because a field holds a whole time after every digit. */
  function onsubmit(event) {
    event.preventDefault();
    edit(withTime({ since: since.value, until: until.value }));
  }

  const { element, count } = fold(
    "When",
    true,
    h("div.choices", presets),
    h(
      "details.exact",
      h("summary", "Exact times"),
      h(
        "form",
        { onsubmit },
        field("From", since),
        field("To", until),
        button("Search these times", null, { type: "submit" }),
      ),
    ),
  );

  function show(reading, state) {
    const words = state.since || state.until ? null : reading?.words.time.toLowerCase();
    presets.forEach((each, at) => set(each, { "aria-pressed": PRESETS[at] === words }));
    for (const [input, moment] of [
      [since, reading?.since],
      [until, reading?.until],
    ]) {
      if (reading && input !== document.activeElement) input.value = moment ? clock.field(moment) : "";
    }
    check();
    count(reading && words !== "" ? 1 : 0);
  }

  return { element, show };
}
