// A row of small pictures of other sightings, each of which can be opened.
import { cropButton } from "../components/crop.js";
import { h } from "../lib/dom.js";
import { sightingName } from "../lib/words.js";

export function strip({ clock }, title, results, onOpen) {
  if (!results?.length) return null;
  const item = (result) => {
    const name = sightingName(clock, result);
    const attributes = { title: name, "data-key": title + result.id };
    return h(
      "li",
      cropButton(name, result, () => onOpen(result, results), attributes),
    );
  };
  return h("section", h("h3", title), h("ul.others", results.map(item)));
}
