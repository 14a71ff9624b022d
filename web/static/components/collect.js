// Puts sightings into a case, which may be opened for them.
import { link } from "../lib/address.js";
import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { field, select } from "./controls.js";
import { formDialog } from "./dialog.js";

const LAST_CASE = "passerby case";

export async function collect({ api, toast }, results, search) {
  const { cases } = await api.get("cases");
  const name = h("input", { name: "name", required: true, maxlength: 200, autofocus: true, autocomplete: "off" });
  const naming = field("Name of the new case", name);
  const last = cases.find((each) => each.id === sessionStorage.getItem(LAST_CASE));
  const choice = select([["", "A new case"], ...cases.map((each) => [each.id, each.name])], {
    value: last?.id,
    autofocus: Boolean(last),
    onchange: showNaming,
  });

  function showNaming() {
    naming.hidden = name.disabled = Boolean(choice.value);
  }

  async function submit({ note }) {
    if (!choice.value) {
      // Chosen at once, so that trying again after a failure opens no second case.
      const opened = await api.send("POST", "cases", { name: name.value });
      choice.append(h("option", { value: opened.id, selected: true }, opened.name));
      showNaming();
    }
    sessionStorage.setItem(LAST_CASE, choice.value);
    const sightings = results.map(({ id }) => id);
    await api.send("POST", path`cases/${choice.value}/sightings`, { sightings, search, note });
  }

  showNaming();
  const isDone = await formDialog(
    { title: `Add ${count(results.length, "sighting")} to a case`, action: "Add", submit },
    cases.length > 0 && field("Case", choice),
    naming,
    field("Note", h("input", { name: "note", placeholder: "Optional", autocomplete: "off" })),
  );
  if (!isDone) return;
  toast(`Added to ${choice.selectedOptions[0].text}.`, {
    action: { text: "Open case", href: link("case", { id: choice.value }) },
  });
}
