// Shows a sighting in its whole picture, and plays its clip with the outline following the person.
import { media } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { duration } from "../lib/words.js";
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
  const fail = async ({ target }) => {
    const why = await app.api.explain(target.src);
    box.move(null);
    element.replaceChildren(h("img", { src: media(sighting.thumbnail), alt: "The person" }), h("p.status", why));
  };
  const frame = scene ?? media(sighting.frame, { size: sighting.clip ? 1280 : 2560 });
  const still = h("img", { src: frame, alt: "The whole picture, with the person outlined", onerror: fail });
  const element = h("div.player", still, box.element, status);
  if (!sighting.clip) {
    still.addEventListener("load", () => status.remove());
    return element;
  }

  const { url, offset, start } = sighting.clip;
  const time = h("span");
  const video = h("video", {
    src: media(url),
    muted: true,
    loop: true,
    playsinline: true,
    controls: true,
    hidden: true,
  });
  // The browser's full screen would show the video without the outline.
  video.setAttribute("controlslist", "nofullscreen");
  video.setAttribute("aria-label", "The clip, with the person outlined");
  video.addEventListener("error", fail, { signal });
  video.addEventListener("loadedmetadata", () => (video.currentTime = Math.max(sighting.offset - offset - LEAD_S, 0)));
  video.addEventListener("canplay", begin, { once: true });
  // A video that is merely removed keeps its connection.
  signal.addEventListener("abort", () => {
    video.removeAttribute("src");
    video.load();
  });
  still.after(video);

  function begin() {
    still.remove();
    status.remove();
    video.hidden = false;
    element.append(h("p.status.time", time, partInWords(sighting, video.duration)));
    follow(0, { mediaTime: video.currentTime });
    // A browser that refuses to play by itself leaves the controls.
    video.play().catch(() => {});
  }

  function follow(_, { mediaTime }) {
    box.move(boxAt(sighting.path, offset + mediaTime));
    fill(time, app.clock.time(Date.parse(start) + 1000 * mediaTime));
    video.requestVideoFrameCallback(follow);
  }

  return element;
}

function partInWords({ start, end }, clipS) {
  const inViewS = (Date.parse(end) - Date.parse(start)) / 1000;
  return inViewS > clipS + LEAD_S && ` · ${duration(clipS)} of the ${duration(inViewS)} in view`;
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
