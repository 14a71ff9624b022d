// The audit trail in words, with its filters.
import { fill, h, latest } from "../lib/dom.js";
import { label } from "../lib/words.js";
import { button, field, select, table, tableRow } from "./controls.js";
import { problem } from "./notices.js";

const PAGE = 50;
/** The page makes one at each change to a watch that is being written. */
const TRIAL = "watch.test";
const ACTIONS = { [TRIAL]: "Watch: trial", "teach.next": "Teach: examples", retime: "Correct the time" };
const FIELDS = { q: "Words", query: "Words", dwell_s: "In view (s)", cooldown_s: "Quiet (s)", visit_s: "Visit (s)" };
/** Paging and bookkeeping, which nobody asked for. */
const UNSAID = ["limit", "cursor", "in_config", "removed"];

const actionInWords = (action) => ACTIONS[action] ?? label(action.replace(".", ": "));

export async function auditTrail({ api, clock }, signal) {
  const next = latest(signal);
  const [rows, end] = [h("tbody"), h("div")];
  const [actor, action] = [select([]), select([])];
  const text = h("input", { type: "search", maxlength: 200 });
  const [since, until] = [0, 1].map(() => h("input", { type: "date", min: "1970-01-02", max: "2099-12-31" }));
  const trials = h("input", { type: "checkbox" });

  async function list(before) {
    const listing = next();
    const filters = {
      actor: actor.value,
      action: action.value,
      without: !trials.checked && !action.value ? TRIAL : null,
      text: text.value.trim(),
      since: since.value && `${since.value}T00:00`,
      until: until.value && `${until.value}T23:59:59.999999`,
    };
    try {
      const { entries, actors, actions } = await api.get("audit", { ...filters, before, limit: PAGE }, listing);
      offer(actor, "Anyone", actors);
      offer(action, "Anything", actions, actionInWords);
      fill(rows, before && [...rows.children], entries.map(row));
      fill(
        end,
        entries.length === PAGE && button("Show older entries", () => list(entries.at(-1).id)),
        !rows.children.length && h("p.muted", "No entry fits these filters."),
      );
    } catch (error) {
      if (listing.aborted) return;
      if (!before) fill(rows);
      fill(
        end,
        problem(error, () => list(before)),
      );
    }
  }

  const row = (entry) =>
    tableRow(clock.moment(entry.at), entry.actor, actionInWords(entry.action), h("div.detail", inWords(entry.detail)));
  const refresh = () => since.validity.valid && until.validity.valid && list();
  const filters = h(
    "div.fields",
    { role: "group", "aria-label": "Filters of the audit trail", onchange: refresh },
    [field("Who", actor), field("What", action), field("Detail holds", text), field("From", since), field("To", until)],
    h("label.check", trials, "Trials too"),
  );
  await list();
  const entries = table("Audit trail", ["When", "Who", "What", "Detail"], rows);
  return { element: h("section.stack", h("h2", "Audit trail"), filters, entries, end), refresh };
}

function offer(choice, all, names, word = (name) => name) {
  const { value } = choice;
  if (choice.length === names.length + 1) return;
  fill(
    choice,
    new Option(all, ""),
    names.map((name) => new Option(word(name), name)),
  ).value = value;
}

/** A detail is plain words, or a JSON object that words may follow. */
function inWords(detail) {
  const [, json, rest] = detail.match(/^(\{.*\})(?:: )?(.*)$/s) ?? [];
  try {
    const facts = factsOf(JSON.parse(json)).map(([name, value]) => h("span", h("span.muted", name), " ", value));
    return [facts.length ? facts : h("span.muted", "Everything"), rest && h("span", rest)];
  } catch {
    return detail;
  }
}

function factsOf(fields) {
  return Object.entries(fields).flatMap(([name, value]) => {
    if (name === "query" && value?.constructor === Object) return factsOf(value);
    const words = UNSAID.includes(name) ? "" : valueInWords(value);
    return words ? [[FIELDS[name] ?? label(name), words]] : [];
  });
}

/** The corners of a shape are counted. */
function valueInWords(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (value === null || typeof value !== "object") return `${value ?? ""}`;
  if (!Array.isArray(value)) {
    const given = Object.entries(value).map(([name, inner]) => [name, valueInWords(inner)]);
    return given.flatMap(([name, words]) => (words ? `${name}: ${words}` : [])).join(", ");
  }
  const isShape = typeof value[0]?.[0] === "number";
  return isShape ? `${value.length} points` : value.map(valueInWords).join(", ");
}
