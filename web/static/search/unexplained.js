// Movement that was not recognised as a person: a warning beside the results, and its pictures.
import { button } from "../components/controls.js";
import { plainDialog } from "../components/dialog.js";
import { problem, warning } from "../components/notices.js";
import { media } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, duration, secondsOf, summing } from "../lib/words.js";

const PAGE = 24;

export function unexplainedWarning(app, { coverage, likely }, search) {
  const total = summing(coverage)("unexplained");
  if (!total) return null;
  const times = total === 1 ? "once" : count(total, "time");
  return warning(
    `Something of a person's size moved through ${times} and was not recognised. `,
    !likely && "It may be whom you look for. ",
    button(total === 1 ? "See the picture" : "See the pictures", () => showPictures(app, search), { kind: "link" }),
  );
}

function showPictures({ api, clock }, search) {
  const [list, end] = [h("ul.unexplained"), h("div.row")];

  function item(movement) {
    const { camera, start, picture } = movement;
    const when = `${clock.moment(start)}, for ${duration(Math.max(secondsOf(movement), 1))}`;
    const image = h("img", { src: media(picture), alt: `What moved on ${camera}, ${when}`, loading: "lazy" });
    const whole = h("a", { href: media(picture), target: "_blank", title: "Open at full size" }, image);
    return h("li", whole, h("strong", camera), h("span.muted", when));
  }

  async function load(cursor) {
    fill(end, h("p.muted", "Loading…"));
    try {
      const { unexplained, next } = await api.send("POST", "search/unexplained", { ...search, limit: PAGE, cursor });
      const items = unexplained.map(item);
      list.append(...items);
      if (cursor) items[0]?.querySelector("a").focus();
      const gone = !list.children.length && h("p.muted", "They have been erased since the search.");
      fill(end, gone, next && button("Show more", () => load(next)));
    } catch (error) {
      fill(
        end,
        problem(error, () => load(cursor)),
      );
    }
  }

  load(null);
  const about = "Each may be a person, an animal or a thing. No search or watch can find them by description.";
  plainDialog("Unexplained movement", h("div.stack", h("p.muted", about), list, end));
}
