// The list of cases.
import { button, heading, linkButton } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { empty } from "../components/notices.js";
import { link } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { editCase } from "./case.js";

export async function casesView(app, _, signal) {
  const { cases } = await app.api.get("cases", {}, signal);

  async function create() {
    const opened = await editCase(app);
    if (opened) location.hash = link("case", { id: opened.id });
  }

  const card = ({ id, name, note, author, opened, count: sightings }) =>
    h(
      "a.card.case",
      { href: link("case", { id }) },
      icon("cases"),
      h(
        "div",
        h("h2", name),
        note && h("p", note),
        h("p.muted", `${count(sightings, "sighting")} · opened by ${author}, ${app.clock.date(opened)}`),
      ),
    );
  const advice = app.can("operator")
    ? "Open a sighting in a search, and choose “Add to case”."
    : "An operator can open one from any search.";
  const element = h(
    "div.page",
    heading(
      "Cases",
      "Sightings that belong together, ready to be exported as evidence.",
      app.can("operator") && button("New case", create, { icon: "plus", kind: "primary" }),
    ),
    cases.length
      ? h("div.cards", cases.map(card))
      : empty("cases", "No cases yet", advice, linkButton("Go to search", link("search"), { icon: "search" })),
  );
  return { element };
}
