// Signs in, then shows the view that the address names.
import { shell } from "./components/shell.js";
import { problem, toasts } from "./components/notices.js";
import { Activity } from "./lib/activity.js";
import { address, link, setAddress } from "./lib/address.js";
import { Api } from "./lib/api.js";
import { Clock } from "./lib/clock.js";
import { fill, h } from "./lib/dom.js";
import { applyTheme } from "./lib/theme.js";
import { count } from "./lib/words.js";
import { accessView } from "./views/access.js";
import { alertsView } from "./views/alerts.js";
import { cameraView } from "./views/camera.js";
import { camerasView } from "./views/cameras.js";
import { caseView } from "./views/case.js";
import { casesView } from "./views/cases.js";
import { countsView } from "./views/counts.js";
import { journeyView } from "./views/journey.js";
import { recordingsView } from "./views/recordings.js";
import { searchView } from "./views/search.js";
import { signIn } from "./views/sign-in.js";
import { teachView } from "./views/teach.js";
import { uploadView } from "./views/upload.js";

const ROLES = ["viewer", "operator", "admin"];

// A view takes the app, the address's parameters and a signal that aborts when it is left. It gives, or promises, its
// `element`, `update` if it can follow a change of parameters in place, and `onShown` if it then opens something.
const VIEWS = [
  { name: "search", title: "Search", make: searchView },
  { name: "counts", title: "Counts and export", make: countsView, under: "search" },
  { name: "journey", title: "Journey", make: journeyView, under: "search" },
  { name: "alerts", title: "Alerts", make: alertsView },
  { name: "cameras", title: "Cameras", make: camerasView },
  { name: "camera", title: "Camera", make: cameraView, under: "cameras" },
  { name: "cases", title: "Cases", make: casesView },
  { name: "case", title: "Case", make: caseView, under: "cases" },
  { name: "recordings", title: "Recordings", make: recordingsView },
  { name: "upload", title: "Upload", make: uploadView, role: "operator" },
  { name: "teach", title: "Teach", make: teachView, role: "operator", wholeSite: true },
  { name: "access", title: "Access", make: accessView, role: "admin", wholeSite: true },
];

async function start() {
  const api = new Api();
  const me = await signIn(api);
  api.onSignedOut = () => location.reload();
  const vocabulary = await api.get("attributes");
  const can = (role = "viewer", wholeSite = false) =>
    ROLES.indexOf(me.role) >= ROLES.indexOf(role) && !(wholeSite && me.areas);
  const notices = toasts();
  const app = { api, me, can, vocabulary, clock: new Clock(vocabulary.timezone), activity: new Activity(api, me) };
  Object.assign(app, { toast: notices.show, redraw: () => route({ anew: true }) });
  const views = VIEWS.filter((view) => can(view.role, view.wholeSite));
  const frame = shell(app, views);
  fill(document.body, frame.element, notices.element);

  let shown = null;
  async function route({ anew = false } = {}) {
    const { view: name, parameters } = address();
    if (name.startsWith("code=")) return location.reload();
    const view = views.find((each) => each.name === name) ?? views[0];
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    if (!anew && shown?.view === view && shown.update) return shown.update(parameters);

    shown?.leaving.abort();
    const mine = (shown = { view, leaving: new AbortController() });
    const { signal } = mine.leaving;
    frame.enter(view);
    try {
      const made = await view.make(app, parameters, signal);
      if (signal.aborted) return;
      mine.update = made.update;
      frame.show(made.element, { keepPlace: anew });
      made.onShown?.();
    } catch (error) {
      if (!signal.aborted) frame.show(h("div.page", h("h1", view.title), problem(error, app.redraw)));
    }
  }

  addEventListener("hashchange", route);
  addEventListener("unhandledrejection", (event) => {
    if (!(event.reason instanceof Api.Failure) && event.reason?.name !== "AbortError") return;
    event.preventDefault();
    if (event.reason instanceof Api.Failure) app.toast(event.reason.message, { isProblem: true });
  });
  if (!address().view) setAddress(link("search"));
  await route();
  const { length: lost } = app.activity.uploads.lost;
  const action = { text: "See", href: link("upload") };
  if (lost && address().view !== "upload") app.toast(`Not sent: ${count(lost, "file")}`, { isProblem: true, action });
}

applyTheme();
start().catch((error) =>
  fill(
    document.body,
    h(
      "main.page",
      h("h1", "passerby"),
      problem(error, () => location.reload()),
    ),
  ),
);
