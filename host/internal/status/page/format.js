/** @import { Call, Outcome, Tone } from "./types.js" */

const compactFormat = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @type {(n: number) => string} */
export const compact = (n) => compactFormat.format(n);

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(ms: number) => string} */
export function duration(ms) {
  if (ms < 999.5) return `${Math.round(ms)}\u00a0ms`;
  return ms < 120_000 ? `${compact(ms / 1000)}\u00a0s` : `${compact(ms / 60_000)}\u00a0min`;
}

/** @type {(cost?: number) => string} */
export function dollars(cost) {
  if (!cost) return "–";
  return cost < 0.0001 ? "<$0.0001" : `$${cost.toFixed(cost < 1 ? 4 : 2)}`;
}

/** @type {(at: string | number) => string} */
export const day = (at) => new Date(at).toLocaleDateString("en", { month: "short", day: "numeric" });

/** @type {(at: string | number) => string} */
export const minute = (at) => new Date(at).toLocaleTimeString("en-GB", { timeStyle: "short" });

/** Names the day unless it is today. @type {(at: string | number) => string} */
export const moment = (at) => (day(at) === day(Date.now()) ? "" : `${day(at)} `) + new Date(at).toLocaleTimeString("en-GB");

/** @type {(call: Call) => string} */
export const took = (call) => duration(Date.parse(call.updated) - Date.parse(call.started));

/** @type {Record<Outcome, Tone>} */
export const outcomeTones = { answered: "good", recovered: "warn", failed: "bad", aborted: "", retrying: "" };
