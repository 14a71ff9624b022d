// The frame around every view: navigation, the count of new alerts, and the account.
import { link } from "../lib/address.js";
import { media } from "../lib/api.js";
import { fill, h, isTyping, set } from "../lib/dom.js";
import { switchTheme } from "../lib/theme.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";
import { warning } from "./notices.js";

export function shell(app, views) {
  const main = h("main", { tabindex: -1 });
  const faults = h("div.faults", { role: "status" });
  const badge = h("span.badge", { hidden: true });
  const links = new Map();
  for (const { name, title } of views.filter((view) => !view.under)) {
    links.set(name, h("a", { href: link(name) }, icon(name), h("span", title), name === "alerts" && badge));
  }
  let current = null;
  let unseen = 0;

  function countUnseen(number) {
    unseen = number;
    fill(set(badge, { hidden: !unseen }), unseen > 99 ? "99+" : unseen);
  }

  app.activity.on("alert", (alert) => {
    if (current?.name === "alerts") return;
    countUnseen(unseen + 1);
    const action = { text: "See", href: link("alerts") };
    const text = `${alert.watch ?? "Another watch"}: someone at ${alert.sighting.camera}`;
    app.toast(text, { action, picture: media(alert.picture) });
  });
  app.activity.on("jobs", () => links.get("upload")?.classList.toggle("busy", app.activity.running.length > 0));
  app.activity.on("tasks", (tasks) =>
    fill(
      faults,
      tasks.map(({ name, problem }) => warning(h("strong", `Failing, and being tried again: ${name}. `), problem)),
    ),
  );
  // Coming back finds the search as it was left.
  addEventListener("hashchange", (event) => {
    const left = new URL(event.oldURL).hash;
    const isAway = left.startsWith(link("search")) && !location.hash.startsWith(link("search"));
    if (isAway || location.hash.startsWith(link("search"))) links.get("search").href = isAway ? left : link("search");
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || isTyping(event) || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (current.name === "search") main.querySelector("[role=combobox]")?.select();
    else links.get("search").click();
  });

  function enter(view) {
    current = view;
    document.title = `${view.title} · passerby`;
    for (const [name, each] of links) set(each, { "aria-current": name === (view.under ?? view.name) ? "page" : null });
    if (view.name === "alerts") countUnseen(0);
    set(main, { "aria-busy": true });
  }

  function show(element, { keepPlace = false } = {}) {
    fill(set(main, { "aria-busy": null }), faults, element);
    if (!keepPlace) scrollTo(0, 0);
    const wantsKeyboard = matchMedia("(hover: hover)").matches && !keepPlace;
    ((wantsKeyboard && main.querySelector("[data-first]")) || main).focus({ preventScroll: true });
  }

  const brand = h("img.brand", { src: "icon.svg", alt: "passerby", width: 34, height: 34 });
  const nav = h("nav.rail", { "aria-label": "Views" }, brand, [...links.values()], account(app));
  return { element: h("div.shell", nav, main), enter, show };
}

function account({ api, me, clock }) {
  const menu = h(
    "div.menu",
    { id: "account", popover: "auto" },
    h("strong", me.name),
    h("p.muted", `${me.role}, ${me.areas?.join(", ") ?? "whole site"}`),
    h("p.muted", `Times are in ${clock.zone}`),
    button("Light or dark", switchTheme, { icon: "theme", kind: "quiet" }),
    button("Sign out", () => api.signOut(), { icon: "signOut", kind: "quiet" }),
  );
  const initial = [...me.name][0].toUpperCase();
  return [
    h("button.account", { type: "button", popovertarget: "account", "aria-label": "Account" }, h("span", initial)),
    menu,
  ];
}
