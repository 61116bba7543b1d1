// The URL's fragment holds the span and the open call, so that any view can be linked to.

/** @import { Place } from "./types.js" */

export const spans = new Map([["1h", "1 h"], ["24h", "24 h"], ["7d", "7 d"]]);

/** @returns {Place} */
export function here() {
  const chosen = new URLSearchParams(location.hash.slice(1));
  const span = chosen.get("span") ?? "";
  return { span: spans.has(span) ? span : "1h", call: chosen.get("call")?.trim() ?? "" };
}

/** @type {(change: Partial<Place>) => string} */
export function link(change) {
  const { span, call } = { ...here(), ...change };
  return `#${new URLSearchParams(call ? { span, call } : { span })}`;
}
