// Teaches an attribute from sightings that the user labels.
import { button, field, heading, iconButton, linkButton, select } from "../components/controls.js";
import { crop } from "../components/crop.js";
import { confirmRemoval } from "../components/dialog.js";
import { empty, note, problem, warning } from "../components/notices.js";
import { previews } from "../components/preview.js";
import { link } from "../lib/address.js";
import { media, path } from "../lib/api.js";
import { fill, h, latest, set } from "../lib/dom.js";
import { count, label, percent, sightingName } from "../lib/words.js";

const BATCH = 14;
const YES_NO = ["yes", "no"];
const PURPOSE =
  "Teaching is for attributes that many people share, such as a uniform or a helmet. It is not for identifying people, and race, ethnicity, skin tone and religion are refused.";

export function teachView(app, parameters, signal) {
  const name = parameters.get("attribute");
  return name ? labelling(app, name, signal) : topics(app, signal);
}

async function topics(app, signal) {
  const { attributes } = await app.api.get("lessons", {}, signal);
  const name = h("input", {
    required: true,
    maxlength: 60,
    list: "attributes",
    placeholder: "staff uniform",
    autocomplete: "off",
  });

  function onsubmit(event) {
    event.preventDefault();
    location.hash = link("teach", { attribute: name.value.trim() });
  }

  const card = ({ attribute, labels, lesson }) =>
    h(
      "a.card.stack",
      { href: link("teach", { attribute }) },
      h(
        "div.row",
        h("h2", label(attribute)),
        lesson ? h("span.pill.good", `${percent(1 - lesson.error)} right`) : h("span.pill", "Not taught yet"),
      ),
      h("p.muted", tally(labels)),
    );
  const element = h(
    "div.page.narrow",
    heading("Teach", "Label some sightings, and search for something that passerby does not know yet."),
    note(PURPOSE),
    h(
      "form.card.stack",
      { onsubmit },
      field("What to teach", name, "A new attribute, or a built-in one to adapt to your cameras."),
      h(
        "datalist",
        { id: "attributes" },
        app.vocabulary.attributes.map((each) => h("option", { value: each.name })),
      ),
      h("div", button("Start labelling", null, { kind: "primary", type: "submit" })),
    ),
    h("div.cards", attributes.map(card)),
  );
  return { element };
}

function tally(labels) {
  return (
    Object.entries(labels)
      .map(([value, number]) => `${number} ${value}`)
      .join(" · ") || "No labels yet"
  );
}

async function labelling(app, typed, signal) {
  const { api } = app;
  const { attribute: name, counts } = await api.get(path`lessons/${typed}/labels`, { limit: 1 }, signal);
  const route = path`lessons/${name}`;
  const known = app.vocabulary.attributes.find((attribute) => attribute.name === name);
  const given = [...(known?.values.map((value) => value.name) ?? []), ...Object.keys(counts)];
  const values = given.every((value) => YES_NO.includes(value)) ? YES_NO : [...new Set(given)];
  const [examples, outcome, summary] = [h("div.stack"), h("div.stack", { role: "status" }), h("span")];
  const preview = previews(app, signal);
  const next = latest(signal);
  let shown = "";

  async function recount() {
    const { attributes } = await api.get("lessons", {}, signal);
    const topic = attributes.find(({ attribute }) => attribute === name);
    fill(summary, tally(topic?.labels ?? {}), topic?.lesson && ` · taught ${app.clock.moment(topic.lesson.taught)}`);
  }

  function example({ id, sighting = id, camera, start, thumbnail, value: chosen = null }) {
    const choose = (value) => async () => {
      const wanted = value === chosen ? null : value;
      await api.send("PUT", route + path`/labels/${sighting}`, { value: wanted });
      chosen = wanted;
      buttons.forEach((each, at) => set(each, { "aria-pressed": values[at] === chosen }));
      await recount();
    };
    const buttons = values.map((value) =>
      h("button.choice", { type: "button", "aria-pressed": value === chosen, onclick: choose(value) }, label(value)),
    );
    const about = sightingName(app.clock, { camera, start });
    const picture = h("span.picture", crop(media(thumbnail), about));
    preview(picture, sighting);
    return h("div.tile.example", { role: "group", "aria-label": about }, picture, h("div.choices", buttons));
  }

  /** The examples to label next, or with a value those that have it. */
  function show(value = shown) {
    shown = value;
    return value ? showLabelled(value) : suggest();
  }

  async function suggest() {
    const { results } = await api.get(`${route}/next`, { limit: BATCH }, next());
    fill(
      examples,
      h("p.muted", "Label those that you are sure of, and skip the rest. About 20 of each value make a good start."),
      results.length
        ? [h("div.tiles", results.map(example)), h("div", button("More examples", suggest, { icon: "refresh" }))]
        : empty("teach", "Nothing left to label", "Upload more footage to get more examples."),
    );
  }

  async function showLabelled(value) {
    const [listing, tiles] = [next(), h("div.tiles")];
    const more = button("Show more", addPage);
    let before = null;

    async function addPage() {
      const page = await api.get(`${route}/labels`, { value, before }, listing);
      before = page.next;
      tiles.append(...page.labels.map(example));
      more.hidden = !before;
    }

    await addPage();
    const advice = "Choose another value to change a label, or the same to take it back. Then teach again.";
    fill(examples, h("p.muted", tiles.children.length ? advice : "Nothing has this label."), tiles, h("div", more));
  }

  async function teach() {
    teaching.disabled = true;
    fill(outcome, note("Teaching…"));
    try {
      fill(outcome, report(await api.send("POST", route, {})));
      app.vocabulary = await api.get("attributes");
      await Promise.all([recount(), show()]);
    } catch (error) {
      fill(outcome, problem(error));
    }
    teaching.disabled = false;
  }

  async function remove() {
    if (
      !(await confirmRemoval(`Forget ${label(name)}?`, "Its lesson and its labels are removed.", () =>
        api.send("DELETE", route),
      ))
    )
      return;
    app.vocabulary = await api.get("attributes");
    location.hash = link("teach");
  }

  const teaching = button("Teach", teach, { icon: "teach", kind: "primary" });
  const lists = [["", "Examples to label"], ...values.map((value) => [value, `Labelled “${label(value)}”`])];
  await Promise.all([recount(), suggest()]);
  const element = h(
    "div.page",
    heading(label(name), summary, iconButton("trash", "Forget the lesson and its labels", remove), teaching),
    note(PURPOSE),
    outcome,
    h("div.fields", field("Show", select(lists, { onchange: (event) => show(event.target.value) }))),
    examples,
  );
  return { element };
}

function report({ lesson, used, sightings, phrases, notes }) {
  const accuracy = `It gets ${percent(1 - lesson.error)} of held-out examples right, against ${percent(1 - lesson.error_before)} ${lesson.adapts ? "before" : "by guessing"}.`;
  const searches = phrases.map((q) => linkButton(q, link("search", { q }), { icon: "search" }));
  return [
    used
      ? h(
          "div.card.stack",
          h("p", h("strong", `Taught, and applied to ${count(sightings, "sighting")}. `), accuracy),
          h("div.row", searches),
        )
      : warning(`Nothing has changed. ${accuracy}`),
    notes.map((text) => note(text)),
  ];
}
