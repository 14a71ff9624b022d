// A list that changes while it is in use. A row that stays is not made anew, or a click on it would be lost.

/** Gives a function that shows items. `make` gives a row's element, and `update` may then change it in place. */
export function steadyRows(list, { keyOf, make, update = () => {} }) {
  let rows = new Map();
  return (items) => {
    const focused = list.contains(document.activeElement) && document.activeElement;
    rows = new Map(items.map((item) => [keyOf(item), rows.get(keyOf(item)) ?? make(item)]));
    const kept = new Set(rows.values());
    for (const row of [...list.children]) if (!kept.has(row)) row.remove();
    [...kept].forEach((row, at) => list.children[at] === row || list.insertBefore(row, list.children[at] ?? null));
    for (const item of items) update(rows.get(keyOf(item)), item);
    if (focused && focused !== document.activeElement) {
      const heir = list.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
      (heir ?? list.closest("main"))?.focus({ preventScroll: true });
    }
  };
}
