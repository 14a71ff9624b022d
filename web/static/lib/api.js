// Calls the API. Every URL is relative, so that the page works under a proxy's sub-path.
import { queryString } from "./address.js";

const KEPT_KEY = `passerby key ${location.pathname}`;
const SAVING_MS = 60_000;
const UNREACHABLE = "The server does not answer. Check that passerby is running, and try again.";

/** A tag for paths that hold names: path`cameras/${name}`. */
export function path(parts, ...names) {
  return String.raw(parts, ...names.map(encodeURIComponent));
}

/** For the pictures and clips that answers name, which begin with a slash. */
export function media(url, parameters = {}) {
  return url.slice(1) + queryString(parameters);
}

export class Api {
  static Failure = class extends Error {
    constructor({ code, message, without }) {
      super(message);
      this.code = code;
      this.without = without;
    }
  };

  onSignedOut = () => {};

  get key() {
    return localStorage.getItem(KEPT_KEY);
  }

  async signIn(secret) {
    const { key, token } = await this.send("POST", "session", { secret });
    localStorage.setItem(KEPT_KEY, key);
    return token;
  }

  async signOut() {
    await this.send("DELETE", "session");
    this.#forget();
  }

  /** For downloads, streams and camera pictures, which cannot send a header. */
  keyed(route, parameters = {}) {
    return `api/${route}${queryString({ ...parameters, key: this.key })}`;
  }

  get(route, parameters = {}, signal = null) {
    return this.send("GET", route + queryString(parameters), undefined, signal);
  }

  async send(method, route, body, signal = null) {
    const headers = { "Content-Type": "application/json", "X-Passerby-Key": this.key ?? "" };
    let response, text;
    try {
      response = await fetch(`api/${route}`, { method, headers, body: JSON.stringify(body), signal });
      text = await response.text();
    } catch (error) {
      throw signal?.aborted ? error : new Api.Failure({ message: UNREACHABLE });
    }
    signal?.throwIfAborted();
    return this.#read(response.status, text, route === "session" && method === "POST");
  }

  /** `fetch` cannot say how much of a body has been sent. */
  upload(file, parameters, onProgress, signal) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("POST", `api/uploads${queryString({ ...parameters, name: file.name })}`);
      request.setRequestHeader("X-Passerby-Key", this.key);
      request.setRequestHeader("Content-Type", "application/octet-stream");
      request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
      request.onload = () => resolve(request);
      request.onerror = () => reject(new Api.Failure({ message: UNREACHABLE }));
      request.onabort = () => reject(signal.reason);
      signal.addEventListener("abort", () => request.abort());
      request.send(file);
    }).then((request) => this.#read(request.status, request.responseText));
  }

  /** Saves a file as a link would, but tells of a failure. Promises the answer's headers. */
  async download(url) {
    const unreachable = () => Promise.reject(new Api.Failure({ message: UNREACHABLE }));
    const response = await fetch(url).catch(unreachable);
    if (!response.ok) this.#read(response.status, await response.text());
    const href = URL.createObjectURL(await response.blob().catch(unreachable));
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
    return response.headers;
  }

  /** Why an `img` or `video` did not load, which the element does not tell. */
  async explain(url) {
    try {
      const response = await fetch(url);
      if (!response.ok) this.#read(response.status, await response.text());
      return "This browser cannot show it. Export it in a case, or try another browser.";
    } catch (error) {
      return error instanceof Api.Failure ? error.message : UNREACHABLE;
    }
  }

  #read(status, text, isSigningIn = false) {
    if (status < 300) return text ? JSON.parse(text) : null;
    if (status === 401 && !isSigningIn) this.#forget();
    // A proxy's own errors are not JSON.
    const fault = text.startsWith('{"error"') ? JSON.parse(text).error : { message: `${UNREACHABLE} (${status})` };
    throw new Api.Failure(fault);
  }

  #forget() {
    localStorage.removeItem(KEPT_KEY);
    this.onSignedOut();
  }
}
