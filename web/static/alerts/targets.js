// Where notifications go, whether they get there, and a test of each.
import { button } from "../components/controls.js";
import { warning } from "../components/notices.js";
import { path } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { count } from "../lib/words.js";

/** `show` takes the answer of `GET /api/targets`. A target keeps its row, so that a test's outcome stays. */
export function targetList({ api, can }) {
  const element = h("div.stack");
  const rows = new Map();

  function row({ name, service }) {
    const [trouble, outcome] = [h("div"), h("p.hint", { role: "status" })];
    const tester = can("operator") && button("Send a test", test, { "aria-label": `Send a test to ${name}` });

    async function test() {
      if (tester.ariaDisabled === "true") return;
      set(tester, { "aria-disabled": true });
      fill(outcome, "Sending…");
      const said = await api.send("POST", path`targets/${name}/test`).then(
        () => "The test was accepted. See that it arrives.",
        (error) => h("span.trouble", "The test failed. ", error.message),
      );
      fill(outcome, said);
      set(tester, { "aria-disabled": null });
    }

    const header = h("div.row", h("div", h("h3", name), h("p.muted", service)), tester);
    return { element: h("article.card.target", header, trouble, outcome), trouble };
  }

  function show({ targets, public_url }) {
    if (!element.children.length || targets.length !== rows.size || targets.some(({ name }) => !rows.has(name))) {
      rows.clear();
      for (const target of targets) rows.set(target.name, row(target));
      fill(
        element,
        [...rows.values()].map((each) => each.element),
        advice(targets, public_url),
      );
    }
    for (const { name, problem, waiting } of targets) {
      const late = waiting > 0 && ` ${count(waiting, "notification")} will be sent when it answers.`;
      fill(rows.get(name).trouble, problem && warning(problem, late));
    }
  }

  return { element, show };
}

function advice(targets, publicUrl) {
  const setting = (before, code, after) => h("p.hint", before, h("code", code), after);
  if (!targets.length)
    return setting(
      "To reach a phone or a mailbox, an admin adds ",
      "[notify.NAME]",
      " with an Apprise URL to passerby.toml.",
    );
  return (
    !publicUrl && setting("They have no link to the alert until an admin sets ", "public_url", " in passerby.toml.")
  );
}
