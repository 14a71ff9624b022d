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

/**
 * A step in the history for something that opens over a view, so that Back closes it and stays in the view.
 * `addressOf` gives the address with a thing open, or with none. Without it, there is no step.
 */
export function historyEntry(addressOf) {
  let href, under;

  function show(thing) {
    if (!addressOf) return;
    const over = addressOf(thing);
    under = addressOf(null);
    if (!history.state?.isOver) setAddress(under);
    history[history.state?.isOver ? "replaceState" : "pushState"]({ isOver: true }, "", over);
    href = location.href;
  }

  /** A link, or Back itself, may have led elsewhere already. */
  function leave() {
    if (location.href !== href) return;
    // The view is as it should be, and its user may have gone on by the time that this step is taken.
    const hush = (event) => event.newURL.endsWith(under) && event.stopImmediatePropagation();
    addEventListener("hashchange", hush, { capture: true, once: true });
    history.back();
  }

  return { show, leave };
}
