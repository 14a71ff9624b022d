// What the alerts that were marked false have taught a watch, within which limits, and undoing it.
import { button } from "../components/controls.js";
import { crop } from "../components/crop.js";
import { plainDialog } from "../components/dialog.js";
import { note } from "../components/notices.js";
import { link } from "../lib/address.js";
import { media, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/words.js";

/** Promises true when it is closed. */
export async function showFalseAlerts({ api, can, clock }, watch) {
  const route = path`watches/${watch}/false-alerts`;
  const content = h("div.stack", { tabindex: -1 });

  const undo = (request) => async () => {
    await request();
    await show();
    content.focus();
  };

  function row({ id, at, sighting, picture, silenced }) {
    const name = `${sighting.camera}, ${clock.moment(at)}`;
    const unmark = undo(() => api.send("PATCH", path`alerts/${id}`, { state: "seen" }));
    return h(
      "li.lesson",
      crop(media(picture)),
      h(
        "div",
        h("a", { href: link("alerts", { open: id }) }, name),
        h("p.muted", silenced ? `Has held back ${count(silenced, "sighting")}` : "Has held nothing back yet"),
      ),
      can("operator") && button("Undo", unmark, { "aria-label": `Undo ${name}` }),
    );
  }

  async function show() {
    const { limits, alerts } = await api.get(route);
    fill(
      content,
      note(limits),
      alerts.length ? h("ul.stack", alerts.map(row)) : h("p", "No false alert teaches this watch now."),
      alerts.length > 1 &&
        can("operator") &&
        button(
          "Undo all",
          undo(() => api.send("DELETE", route)),
        ),
    );
  }

  await show();
  return plainDialog(`What ${watch} has learnt`, content);
}
