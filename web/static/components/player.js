// Shows a sighting in its whole picture, and plays its footage with the outline following the person.
import { media, path } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { button, iconButton } from "./controls.js";
import { icon } from "./icons.js";
import { outline } from "./outline.js";

const LEAD_S = 1;
const SLACK_S = 0.3;
const RECENT_MS = 120_000;

/** `scene` is a picture with its own outline, which is at hand before any frame or clip. */
export function player(app, sighting, signal, scene = null) {
  if (!sighting.frame) {
    const why = sighting.clip_url ? "Another system keeps the footage." : noClip(sighting);
    const picture = h("img", { src: scene ?? media(sighting.thumbnail), alt: "The person" });
    return h("div.player", picture, h("p.status", why));
  }
  const box = outline(sighting.size, scene ? null : sighting.box);
  const status = h("p.status", sighting.clip ? "Preparing the clip…" : "Loading…");
  const giveUp = (why) => fill(element, h("img", { src: media(sighting.thumbnail), alt: "The person" }), say(why));
  const say = (text) => set(fill(status, text), { hidden: !text });
  const onerror = async ({ target }) => giveUp(await app.api.explain(target.src));
  const frame = scene ?? media(sighting.frame, { size: sighting.clip ? 1280 : 2560 });
  const still = h("img", { src: frame, alt: "The whole picture, with the person outlined", onerror });
  const screen = h("div.screen", still, box.element, status);
  const element = h("div.player", screen);
  if (!sighting.clip) {
    still.addEventListener("load", () => say(null));
    return element;
  }

  app.api.get(path`sightings/${sighting.id}/footage`, {}, signal).then(
    ({ parts }) => {
      const { video, poster, time, controls } = playback(app, sighting, parts, { box, say, signal });
      still.after(poster, video, time);
      video.addEventListener("loadeddata", () => still.remove(), { once: true });
      if (screen.isConnected) element.append(controls);
    },
    (error) => signal.aborted || say(error.message),
  );
  return element;
}

/** Plays the parts as one. The slider spans the pass, and grows by a part with Earlier and Later. */
function playback({ api, clock }, sighting, parts, { box, say, signal }) {
  const beginsMs = parts.map((part) => Date.parse(part.start));
  const endMs = (at) => beginsMs[at] + 1000 * parts[at].length_s;
  let [first, last] = [parts.findIndex((part) => part.is_pass), parts.findLastIndex((part) => part.is_pass)];
  let current = null;
  let fromS = 0;
  let isPlaying = true;

  const video = h("video", { muted: true, playsinline: true, hidden: true, onclick: toggle });
  video.setAttribute("aria-label", "The clip, with the person outlined");
  // It holds the last frame while the next part loads.
  const poster = h("canvas", { "aria-hidden": true });
  const time = h("p.status.time", { hidden: true });
  const slider = h("input", { type: "range", step: 500, "aria-label": "Time", oninput: () => seek(+slider.value) });
  const toggler = iconButton("pause", "Pause", toggle);
  const earlier = button("Earlier", () => extend(-1), { icon: "left", kind: "quiet" });
  const later = button("Later", () => extend(1), { icon: "right", kind: "quiet" });
  const listen = (type, listener) => video.addEventListener(type, listener, { signal });

  function showSpan() {
    const [min, max] = [beginsMs[first], endMs(last)];
    const share = (moment) => `${(100 * (Date.parse(moment) - min)) / (max - min)}%`;
    set(slider, { min, max, css: { "--since": share(sighting.start), "--until": share(sighting.end) } });
    set(earlier, { "aria-disabled": first === 0, title: first === 0 && "No earlier footage is at hand" });
    set(later, { "aria-disabled": !parts[last + 1], title: !parts[last + 1] && "No later footage is at hand" });
  }

  function extend(way) {
    const at = way < 0 ? first - 1 : last + 1;
    if (!parts[at]) return;
    [first, last] = [Math.min(first, at), Math.max(last, at)];
    showSpan();
    load(at, 0);
    if (!isPlaying) toggle();
  }

  function seek(ms) {
    const found = beginsMs.findLastIndex((begin) => begin <= ms);
    const at = Math.min(Math.max(found, first), last);
    load(at, Math.max(ms - beginsMs[at], 0) / 1000);
  }

  function load(at, seconds) {
    fromS = seconds;
    if (at === current && !video.error) return video.readyState && resume();
    if (video.readyState >= video.HAVE_CURRENT_DATA)
      set(poster, { width: video.videoWidth, height: video.videoHeight }).getContext("2d").drawImage(video, 0, 0);
    current = at;
    video.src = media(parts[at].url);
    say("Preparing the clip…");
  }

  function resume() {
    video.currentTime = fromS;
    // A browser may refuse to play by itself.
    if (isPlaying) video.play().catch((error) => error.name === "NotAllowedError" && toggle());
  }

  function toggle() {
    isPlaying = !isPlaying;
    const text = isPlaying ? "Pause" : "Play";
    set(fill(toggler, icon(text.toLowerCase())), { "aria-label": text, title: text });
    if (!isPlaying) return video.pause();
    fromS = video.ended ? 0 : video.currentTime;
    resume();
  }

  function follow(_, { mediaTime }) {
    const ms = beginsMs[current] + 1000 * mediaTime;
    box.move(boxAt(parts[current].path, parts[current].offset + mediaTime));
    set(fill(time, sighting.start_is_guess && "About ", clock.moment(ms)), { hidden: false });
    set(slider, { "aria-valuetext": clock.time(ms) });
    if (!video.seeking && !slider.matches(":active")) slider.value = ms;
    video.requestVideoFrameCallback(follow);
  }

  listen("loadedmetadata", resume);
  listen("loadeddata", () => {
    video.hidden = false;
    say(null);
    // The server makes the next part meanwhile.
    if (current < last)
      fetch(media(parts[current + 1].url), { headers: { Range: "bytes=0-0" }, signal }).catch(() => {});
  });
  listen("ended", () => isPlaying && load(current < last ? current + 1 : first, 0));
  listen("error", async () => say(await api.explain(video.src)));
  // A video that is merely removed keeps its connection.
  signal.addEventListener("abort", () => {
    video.removeAttribute("src");
    video.load();
  });
  video.requestVideoFrameCallback(follow);
  showSpan();
  // It opens just before the best view.
  const best = parts.findIndex((part) => part.path.some((look) => Math.abs(look.offset - sighting.offset) < 0.001));
  if (best < 0) load(first, 0);
  else load(best, Math.max(sighting.offset - parts[best].offset - LEAD_S, 0));
  return { video, poster, time, controls: h("div.transport", toggler, earlier, slider, later) };
}

function noClip({ end }) {
  const isRecent = Date.now() - Date.parse(end) < RECENT_MS;
  return isRecent ? "If the camera keeps clips, this one plays when the person has left." : "No clip is kept here.";
}

/** Between two looks, the box moves evenly. Before and after the pass there is none. */
function boxAt(looks, at) {
  const next = looks.findIndex((look) => look.offset >= at);
  if (next <= 0) {
    const nearest = looks.at(next);
    return nearest && Math.abs(nearest.offset - at) <= SLACK_S ? nearest.box : null;
  }
  const [from, to] = [looks[next - 1], looks[next]];
  const share = (at - from.offset) / (to.offset - from.offset);
  return from.box.map((edge, side) => edge + share * (to.box[side] - edge));
}
