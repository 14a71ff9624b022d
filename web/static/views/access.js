// Tokens and the audit trail.
import { button, field, heading, iconButton, select } from "../components/controls.js";
import { confirmRemoval, formDialog } from "../components/dialog.js";
import { note } from "../components/notices.js";
import { path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";

const PAGE = 50;
const ROLES = [
  ["viewer", "Viewer: searches and looks"],
  ["operator", "Operator: also uploads, watches and exports"],
  ["admin", "Admin: also manages cameras and tokens"],
];

export async function accessView(app, _, signal) {
  const { api, clock } = app;
  const [tokens, trail, secret, end] = [h("tbody"), h("tbody"), h("div"), h("div")];
  const cells = (...contents) =>
    h(
      "tr",
      contents.map((content) => h("td", content)),
    );

  async function listTokens() {
    const row = ({ name, role, areas, created }) => {
      const revoke = () => api.send("DELETE", path`tokens/${name}`);
      const ask = async () =>
        (await confirmRemoval(`Revoke ${name}?`, "Its browsers and programs lose access at once.", revoke, "Revoke")) &&
        listTokens();
      return cells(
        name,
        role,
        areas?.join(", ") ?? "whole site",
        clock.date(created),
        iconButton("trash", `Revoke ${name}`, ask),
      );
    };
    fill(tokens, (await api.get("tokens", {}, signal)).tokens.map(row));
  }

  async function listEntries(before) {
    const { entries } = await api.get("audit", { before, limit: PAGE }, signal);
    trail.append(
      ...entries.map(({ at, actor, action, detail }) => cells(clock.moment(at), actor, action, h("code", detail))),
    );
    fill(end, entries.length === PAGE && button("Show older entries", () => listEntries(entries.at(-1).id)));
  }

  async function create() {
    const submit = async ({ name, role, areas }) => {
      const listed = areas
        .split(",")
        .map((area) => area.trim())
        .filter(Boolean);
      return { name, ...(await api.send("POST", "tokens", { name, role, areas: listed.length ? listed : null })) };
    };
    const made = await formDialog(
      { title: "New token", action: "Make token", submit },
      field(
        "Who or what it is for",
        h("input", { name: "name", required: true, maxlength: 200, autofocus: true, autocomplete: "off" }),
      ),
      field("Role", select(ROLES, { name: "role" })),
      field(
        "Areas",
        h("input", { name: "areas", autocomplete: "off" }),
        "Optional, with commas between. The token then sees only their cameras.",
      ),
    );
    if (!made) return;
    const shown = h("input", { readonly: true, value: made.secret });
    fill(secret, note(field(`The token of ${made.name}. Copy it now, because it is not shown again.`, shown)));
    shown.select();
    await listTokens();
  }

  const table = (name, titles, body) =>
    h(
      "div.card.scroller",
      { tabindex: 0, role: "group", "aria-label": name },
      h(
        "table",
        h(
          "thead",
          h(
            "tr",
            titles.map((title) => h("th", title)),
          ),
        ),
        body,
      ),
    );
  await Promise.all([listTokens(), listEntries()]);
  const element = h(
    "div.page",
    heading(
      "Access",
      "Who may use this site, and what they did.",
      button("New token", create, { icon: "plus", kind: "primary" }),
    ),
    secret,
    h(
      "section.stack",
      h("h2", "Tokens"),
      table("Tokens", ["Name", "Role", "Areas", "Made", h("span.unseen", "Actions")], tokens),
    ),
    h("section.stack", h("h2", "Audit trail"), table("Audit trail", ["When", "Who", "What", "Detail"], trail), end),
  );
  return { element };
}
