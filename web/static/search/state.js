// A search as the address bar holds it, and as the API takes it.

const FILLERS = ["a", "an", "the", "in", "at", "on", "with", "and", "or", "wearing"];

export function readState(parameters) {
  const one = (name) => [name, parameters.get(name) ?? ""];
  const state = Object.fromEntries(["q", "since", "until", "circle", "like", "show", "order", "fold"].map(one));
  const lists = ["camera", "zone", "recording"].map((name) => [name, parameters.getAll(name)]);
  return { ...state, ...Object.fromEntries(lists) };
}

/** The address writes a circle as latitude, longitude and radius in metres. */
export function circleOf(state) {
  const [north, east, radius_m] = state.circle.split(",").map(Number);
  return radius_m ? { center: [north, east], radius_m } : null;
}

export function searchOf(state) {
  const names = ["q", "since", "until", "like", "camera", "zone", "recording"];
  const given = names.map((name) => [name, state[name]]).filter(([, value]) => value?.length);
  return { ...Object.fromEntries(given), ...(circleOf(state) && { area: circleOf(state) }) };
}

/** How its results are listed, which changes no count. */
export function listingOf({ order, fold }) {
  return { ...(order === "time" && { order }), ...(fold && { fold: true }) };
}

/** Whether these words replace the search, and do not refine it. Filters that were set before any words wait for some. */
export function isNewSearch({ q, like }, words) {
  const telling = (text) =>
    (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !FILLERS.includes(word));
  const [before, now] = [telling(q), telling(words)];
  const kept = before.filter((word) => now.includes(word));
  return before.length ? kept.length < before.length / 2 : Boolean(like);
}

export function termInWords({ negated, attribute, value }) {
  return `${negated ? "not " : ""}${attribute}=${value}`;
}

/** The address's fields for a search that a watch or a case has kept. */
export function stateOf(search) {
  const { q, since, until, like, camera, zone, recording, area } = typeof search === "string" ? { q: search } : search;
  const terms = (search.terms ?? []).map(termInWords);
  const words = [q, ...terms, typeof area === "string" && `area ${area}`].filter(Boolean).join(", ");
  const circle = area?.center && [...area.center, area.radius_m].join();
  return { q: words, since, until, like, camera, zone, recording, circle };
}
