import { badge, html, table } from "./dom.js";
import { count, moment, outcomeTones, took } from "./format.js";
import { here, link } from "./place.js";

/** @import { Call, Running } from "./types.js" */

/** @type {(calls: Call[], running: Running) => Element} */
export function recentView(calls, running) {
  if (calls.length === 0) return html("p", { class: "card muted" }, "Each call appears here when it ends or is retried.");
  const mixed = calls.some((call) => call.replica !== running.replica);
  return table(["Time", "Call", "Outcome", "Route and model", "Attempts", "Took", "Failure", mixed && "Replica"], calls.map((call) =>
    html("tr", { "data-key": call.id, "data-hold": "", "aria-current": call.id === here().call && "true" },
      html("td", {}, moment(call.updated)),
      html("td", {}, html("a", { href: link({ call: call.id }) }, html("code", {}, call.id))),
      html("td", {}, badge(outcomeTones[call.outcome], call.outcome)),
      html("td", { class: "long" }, `${call.lastAttempt.route}/${call.lastAttempt.model}`),
      html("td", {}, count(call.lastAttempt.number, "attempt")),
      html("td", {}, took(call)),
      html("td", { class: "long" }, call.failure && html("code", {}, call.failure.code)),
      mixed && html("td", { class: "long muted" }, call.replica))));
}
