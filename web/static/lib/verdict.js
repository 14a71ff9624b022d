// Why a result is likely or not, in words.
import { percent } from "./words.js";

/** `{ tone, title, terms }`, or null where nothing was judged, as in a case or an alert of an earlier release. */
export function verdictOf({ verdict, likely, failed, unconfirmed }) {
  if (likely === null || !verdict) return null;
  if (verdict === "fits") return { tone: "good", title: "Fits", terms: "" };
  if (verdict === "fits_as_seen")
    return { tone: "unsure", title: "Fits as far as could be seen", terms: `Not confirmed: ${unconfirmed.join(", ")}` };
  if (verdict === "unseen") return { tone: "", title: "Cannot tell", terms: `Not seen: ${unconfirmed.join(", ")}` };
  if (!failed.length) return { tone: "bad", title: "Marked wrong", terms: "" };
  return { tone: "bad", title: "Does not fit", terms: `Fails on: ${failed.join(", ")}` };
}

/** A movement was made or not, where a look is only more or less probable. */
export function matchInWords({ attribute, probability }) {
  if (attribute === "movement") return probability === null ? "cannot tell" : probability ? "yes" : "no";
  return probability === null ? "not visible" : percent(probability);
}

export function obstacleInWords({ words, share, unseen }) {
  const what = unseen ? `could not be seen in ${percent(share)}` : `ruled out ${percent(share)}`;
  return `“${words}” ${what} of the sightings, more than any other term.`;
}
