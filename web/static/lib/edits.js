// Saves a change with what it was based on, so that it overwrites nobody else's unseen.

/**
 * Gives a function that saves fields of `original`. Others' changes to the rest are kept. A clash fails once, with a
 * message that shows it, and saving again then replaces what `load` gave at that moment.
 */
export function editing(api, method, route, original, load = () => api.get(route)) {
  const was = { ...original };
  return async (fields) => {
    const names = Object.keys(fields);
    try {
      return await api.send(method, route, { ...fields, was: Object.fromEntries(names.map((x) => [x, was[x]])) });
    } catch (error) {
      const now = error.code === "conflict" && (await load());
      for (const name of now ? names : [])
        if (JSON.stringify(fields[name]) !== JSON.stringify(original[name])) was[name] = now[name];
      throw error;
    }
  };
}
