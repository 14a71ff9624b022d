// Builds elements. A string always becomes a text node or an attribute's value, so no name can turn into markup.

const PROPERTIES = ["value", "checked", "muted"];

/** `h("a.button.primary", { href }, "Open")`. `onclick` adds a listener, and `css` sets style properties. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

function build(element, classes, rest) {
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  return set(fill(element, rest), attributes);
}

/** An attribute that is null or false is left off. ARIA's states are written out either way. */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "css") for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    else if (PROPERTIES.includes(name)) element[name] = value ?? "";
    else if (value == null || (value === false && !name.startsWith("aria-"))) element.removeAttribute(name);
    else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
  }
  return element;
}

/** Replaces the children, leaving out those that are null, false or empty. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** As `fill`, but the focus passes to the new element with the same `data-key`. */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  return element;
}

/** Whether a key was meant for a field or the browser, and so is no shortcut. */
export function isTyping(event) {
  const field = "input:not([type=checkbox]), textarea, select";
  return event.ctrlKey || event.metaKey || event.altKey || event.target.matches(field);
}

/** Gives a function that aborts the work it was last called for, and gives the signal for the next. */
export function latest(signal) {
  let current = null;
  signal?.addEventListener("abort", () => current?.abort());
  return () => {
    current?.abort();
    current = new AbortController();
    if (signal?.aborted) current.abort();
    return current.signal;
  };
}

/** Gives a function that runs each task once the last has ended, so that of quick clicks none is lost. */
export function inTurn() {
  let last = Promise.resolve();
  return (task) => {
    const done = last.then(task);
    last = done.catch(() => {});
    return done;
  };
}

/** Gives a function that says whether a value differs from the last one that it was given. */
export function changeCheck(last) {
  return (value) => {
    const hasChanged = value !== last;
    last = value;
    return hasChanged;
  };
}

/** Rejects when the signal aborts first. */
export function pause(ms, signal) {
  return new Promise((resolve, reject) => {
    const stop = () => reject(signal.reason);
    if (signal?.aborted) return stop();
    signal?.addEventListener("abort", stop);
    setTimeout(() => {
      signal?.removeEventListener("abort", stop);
      resolve();
    }, ms);
  });
}
