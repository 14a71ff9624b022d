// A row of small pictures of other sightings, each of which can be opened.
import { crop } from "../components/crop.js";
import { media } from "../lib/api.js";
import { h } from "../lib/dom.js";

export function strip({ clock }, title, results, onOpen) {
  if (!results?.length) return null;
  const item = (result) => {
    const name = `${result.camera}, ${clock.moment(result.start)}`;
    const attributes = { type: "button", title: name, "aria-label": `Open ${name}`, "data-key": title + result.id };
    return h("li", h("button", { ...attributes, onclick: () => onOpen(result, results) }, crop(media(result.thumbnail))));
  };
  return h("section", h("h3", title), h("ul.others", results.map(item)));
}
