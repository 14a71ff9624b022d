// The address bar holds the view and its parameters, in the fragment, which reaches no server's log.

export function address() {
  const [, view, parameters] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view, parameters: new URLSearchParams(parameters) };
}

/** A list is repeated, and what is empty is left out. */
export function queryString(fields) {
  const pairs = Object.entries(fields).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
  return text && `?${text}`;
}

export function link(view, fields = {}) {
  return `#/${view}${queryString(fields)}`;
}

/** Changes the address alone, with no step in the history. */
export function setAddress(href) {
  history.replaceState(null, "", href);
}
