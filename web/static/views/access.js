// Tokens and the audit trail.
import { auditTrail } from "../components/audit.js";
import { button, checkboxes, field, heading, iconButton, select, table, tableRow } from "../components/controls.js";
import { confirmRemoval, formDialog } from "../components/dialog.js";
import { note } from "../components/notices.js";
import { path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";

const ROLES = [
  ["viewer", "Viewer: searches and looks"],
  ["operator", "Operator: also uploads, watches and exports"],
  ["admin", "Admin: also manages cameras and tokens"],
];

export async function accessView(app, _, signal) {
  const { api, clock } = app;
  const [tokens, secret] = [h("tbody"), h("div")];

  function row({ name, role, areas, created }) {
    const revoke = () => api.send("DELETE", path`tokens/${name}`);
    const ask = async () =>
      (await confirmRemoval(`Revoke ${name}?`, "Its browsers and programs lose access at once.", revoke, "Revoke")) &&
      refresh();
    const where = areas?.join(", ") ?? "whole site";
    return tableRow(name, role, where, clock.date(created), iconButton("trash", `Revoke ${name}`, ask));
  }

  const listTokens = async () => fill(tokens, (await api.get("tokens", {}, signal)).tokens.map(row));
  const refresh = () => Promise.all([listTokens(), trail.refresh()]);

  async function create() {
    const areas = checkboxes("Only the cameras of these areas", (await api.get("tokens", {}, signal)).areas, {
      hint: "With none ticked, it sees the whole site.",
    });
    const submit = async ({ name, role }) => {
      const body = { name, role, areas: areas.ticked().length ? areas.ticked() : null };
      return { name, ...(await api.send("POST", "tokens", body)) };
    };
    const made = await formDialog(
      { title: "New token", action: "Make token", submit },
      field(
        "Who or what it is for",
        h("input", { name: "name", required: true, maxlength: 200, autofocus: true, autocomplete: "off" }),
      ),
      field("Role", select(ROLES, { name: "role" })),
      areas.element ?? h("p.hint", "It sees the whole site. To limit a token, first give cameras an area."),
    );
    if (!made) return;
    const shown = h("input", { readonly: true, value: made.secret });
    fill(secret, note(field(`The token of ${made.name}. Copy it now, because it is not shown again.`, shown)));
    shown.select();
    await refresh();
  }

  const [trail] = await Promise.all([auditTrail(app, signal), listTokens()]);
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
    trail.element,
  );
  return { element };
}
