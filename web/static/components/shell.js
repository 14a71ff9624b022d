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
  const lost = h("div.lost", { role: "alert", hidden: true });
  const badge = h("span.badge", { hidden: true });
  const links = new Map();
  for (const { name, title } of views.filter((view) => !view.under)) {
    links.set(name, h("a", { href: link(name) }, icon(name), h("span", title), name === "alerts" && badge));
  }
  let current = null;
  let announced = null;

  app.activity.on("counted", () => {
    const { newAlerts } = app.activity;
    fill(set(badge, { hidden: !newAlerts }), newAlerts > 99 ? "99+" : newAlerts);
  });
  app.activity.on("alert", (alert) => {
    if (current?.name === "alerts" || alert.state !== "new") return;
    const action = { text: "See", href: link("alerts", { open: alert.id }) };
    const text = `${alert.watch ?? "Another watch"}: someone at ${alert.sighting.camera}`;
    // A busy camera would bury the view under them.
    announced?.remove();
    announced = app.toast(text, { action, picture: media(alert.picture) });
  });
  app.activity.on("jobs", () => links.get("upload")?.classList.toggle("busy", app.activity.running.length > 0));
  app.activity.on("tasks", (tasks) =>
    fill(
      faults,
      tasks.map(({ name, problem }) => warning(h("strong", `Failing, and being tried again: ${name}. `), problem)),
    ),
  );
  app.activity.on("connection", () => {
    const since = app.activity.lostSince;
    const what = since && h("strong", `No answer from the server since ${app.clock.time(since)}. `);
    fill(set(lost, { hidden: !since }), since && [icon("warning"), h("span", what, "Alerts may have stopped.")]);
    entitle();
  });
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

  function entitle() {
    document.title = `${app.activity.lostSince ? "No server · " : ""}${current?.title ?? ""} · passerby`;
  }

  function enter(view) {
    current = view;
    entitle();
    for (const [name, each] of links) set(each, { "aria-current": name === (view.under ?? view.name) ? "page" : null });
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
  return { element: h("div.shell", nav, lost, main), enter, show };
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
