// The search box, with completion.
import { icon } from "../components/icons.js";
import { fill, h, latest, pause, set } from "../lib/dom.js";

const TYPING_MS = 90;
const ICONS = { attribute: "tag", camera: "cameras", area: "pin", zone: "pin", time: "clock", movement: "movement" };

/** `onLeave` is called when the down arrow is pressed with nothing to complete. */
export function searchBox({ api }, signal, { onSearch, onLeave }) {
  const next = latest(signal);
  const list = h("ul.completions", { id: "completions", role: "listbox", "aria-label": "Completions", hidden: true });
  const input = h("input", {
    type: "text",
    role: "combobox",
    "aria-label": "Describe the person",
    "aria-autocomplete": "list",
    "aria-controls": list.id,
    "aria-expanded": false,
    placeholder: "Describe someone: red jacket, backpack, yesterday afternoon",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    enterkeyhint: "search",
    maxlength: 1000,
    "data-first": true,
    oninput,
    onkeydown,
    onblur: dismiss,
  });
  let suggestions = [];
  let active = -1;

  function offer(offered) {
    suggestions = offered;
    const option = ({ words, kind, text }, at) =>
      h(
        "li",
        { id: `completion-${at}`, role: "option", onclick: () => search(text) },
        icon(ICONS[kind]),
        words,
        h("small", kind),
      );
    fill(set(list, { hidden: !offered.length }), offered.map(option));
    set(input, { "aria-expanded": offered.length > 0 });
    activate(-1);
  }

  function activate(at) {
    active = at;
    [...list.children].forEach((option, place) => set(option, { "aria-selected": place === at }));
    set(input, { "aria-activedescendant": list.children[at]?.id });
  }

  function dismiss() {
    next();
    offer([]);
  }

  function search(text) {
    input.value = text;
    dismiss();
    onSearch(text.trim());
  }

  async function oninput() {
    const typing = next();
    activate(-1);
    await pause(TYPING_MS, typing);
    offer(input.value.trim() ? (await api.get("search/completions", { q: input.value }, typing)).suggestions : []);
  }

  function onkeydown(event) {
    const places = suggestions.length + 1;
    if (event.key === "ArrowDown" && !suggestions.length) onLeave();
    else if (event.key === "ArrowDown") activate(((active + 2) % places) - 1);
    else if (event.key === "ArrowUp") activate(((active + places) % places) - 1);
    else if (event.key === "Escape") dismiss();
    else if (event.key === "Tab" && active >= 0) {
      input.value = `${suggestions[active].text} `;
      dismiss();
    } else return;
    event.preventDefault();
  }

  function onsubmit(event) {
    event.preventDefault();
    search(suggestions[active]?.text ?? input.value);
  }

  // Pressing an option must not take the focus, or the list would close before the click.
  list.addEventListener("pointerdown", (event) => event.preventDefault());
  const submit = h("button.icon-button", { type: "submit", "aria-label": "Search", tabindex: -1 }, icon("search"));
  return {
    element: h("form.box", { role: "search", onsubmit }, submit, input, h("kbd", { "aria-hidden": true }, "/"), list),
    input,
  };
}
