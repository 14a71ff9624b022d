// Signs in by the link's code, an earlier session or a pasted token.
import { button, field } from "../components/controls.js";
import { problem } from "../components/notices.js";
import { link, setAddress } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";

/** Promises the token's name, role and areas. */
export async function signIn(api) {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  let failure = null;
  if (code) {
    setAddress(link("search"));
    try {
      return await api.signIn(code);
    } catch (error) {
      failure = error;
    }
  }
  try {
    if (api.key) return await api.get("session");
  } catch (error) {
    if (error.code !== "unauthorized") throw error;
  }
  return ask(api, failure);
}

function ask(api, failure) {
  // A link that is pasted into this tab changes only the fragment.
  const asking = new AbortController();
  addEventListener("hashchange", () => location.reload(), { signal: asking.signal });
  return new Promise((resolve) => {
    const trouble = h("div", failure && problem(failure));
    const secret = h("input", { type: "password", required: true, autocomplete: "current-password" });

    async function onsubmit(event) {
      event.preventDefault();
      try {
        resolve(await api.signIn(secret.value.split("#code=").at(-1)));
        asking.abort();
      } catch (error) {
        fill(trouble, problem(error));
      }
    }

    const form = h(
      "form.card.stack",
      { onsubmit },
      h("img", { src: "icon.svg", alt: "", width: 48, height: 48 }),
      h("div", h("h1", "Sign in to passerby"), h("p.muted", "Find people in footage by how they were described.")),
      field("Token or sign-in link", secret),
      trouble,
      button("Sign in", null, { kind: "primary", type: "submit" }),
      h("p.hint", "Ask an admin for a token. On the server, ", h("code", "passerby token link"), " prints a new link."),
    );
    fill(document.body, h("main.sign-in", form));
    secret.focus();
  });
}
