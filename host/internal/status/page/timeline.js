import { badge, facts, html, svg } from "./dom.js";
import { dollars, duration, moment, outcomeTones, took } from "./format.js";
import { link } from "./place.js";

/** @import { Answer, Attempt, Child, Failure, Retry, Running, Timeline } from "./types.js" */

/**
 * A row of the timeline. Times are in milliseconds from the call's start.
 * @typedef {{ kind: string, from: number, length: number, firstChunk?: number, text: Child[] }} Step
 */

/** @type {(answer: Answer<Timeline>, running: Running) => Element} */
export function timelineView({ data: call, status, message }, running) {
  /** @type {(title: Child[], ...body: Child[]) => Element} */
  const card = (title, ...body) => html("div", { class: "card" },
    html("div", { class: "heading" }, html("h3", {}, ...title), html("a", { href: link({ call: "" }) }, "Close")), ...body);
  if (!call) {
    const hint = ". A call is recorded when it ends or is retried, and old ones are pruned.";
    return card([status === 404 ? "No such call" : "The call cannot be shown"], html("p", {}, message, status === 404 && hint));
  }
  const { usage } = call;
  const steps = stepsOf(call);
  const whole = Math.max(1, ...steps.map((step) => step.from + step.length));
  return card([html("code", {}, call.id), " ", badge(outcomeTones[call.outcome], call.outcome)],
    facts([
      ["Asked for", call.model || "the default model"], ["Started", moment(call.started)], ["Took", took(call)],
      ["Tokens in / out", usage && `${usage.inputTokens + (usage.cacheReadTokens ?? 0) + (usage.cacheWriteTokens ?? 0)} / ${usage.outputTokens}`],
      ["Cost", Boolean(call.cost) && dollars(call.cost)], ["Source", call.source], ["Session", call.session],
      ["Replica", call.replica === running.replica ? "this gateway" : call.replica],
    ]),
    html("ol", { class: "steps" }, ...steps.map((step) => html("li", {}, html("div", {}, ...step.text), bar(step, whole)))),
    call.error && html("p", { class: "problem" }, call.error),
    call.failure?.code !== call.lastAttempt.failure?.code && failureView(call.failure));
}

/** @type {(call: Timeline) => Step[]} */
function stepsOf(call) {
  /** @type {(at: string) => number} */
  const offset = (at) => Math.max(0, Date.parse(at) - Date.parse(call.started));
  return call.events.flatMap(/** @returns {Step[]} */ ({ type, at, attempt, retry }) => {
    if (attempt) {
      const kind = attempt.failure ? "failed" : "answered";
      return [{ kind, from: offset(attempt.started), length: attempt.durationMs, firstChunk: attempt.firstOutputMs, text: attemptText(attempt) }];
    }
    if (type !== "llm/retry" || !retry) return [];
    // A wait that never ended lasted until the call did, or is still going on.
    const ended = call.events.find((e) => e.type === "llm/retry-started" && e.retry?.retryId === retry.retryId)?.at;
    const length = !ended && call.outcome === "retrying" ? retry.delayMs ?? 0 : Math.max(0, offset(ended ?? call.updated) - offset(at));
    return [{ kind: "wait", from: offset(at), length, text: [retryText(retry)] }];
  });
}

/** @type {(a: Attempt) => Child[]} */
function attemptText(a) {
  const details = [
    a.plugin && `${a.plugin} ${a.pluginVersion ?? ""}`, a.account && `account ${a.account}`, a.requestId && `request ${a.requestId}`,
  ];
  return [
    html("p", {}, html("strong", {}, `Attempt ${a.number}`), ` ${a.route}/${a.model}`),
    html("p", { class: "muted" }, details.filter(Boolean).join(" · ")),
    failureView(a.failure),
  ];
}

/** @type {(failure?: Failure) => Child} */
const failureView = (failure) => failure &&
  html("p", { class: "problem" }, `${failure.code}${failure.status ? ` (HTTP ${failure.status})` : ""}: `, html("bdi", {}, failure.message));

/** @type {(r: Retry) => string} */
function retryText(r) {
  switch (r.kind) {
    case "account": return `Switch from account ${r.from} to ${r.to}`;
    case "target": return `Fall back from ${r.from} to ${r.to}`;
    case "compact": return "Shorten the history";
    default: return `Wait ${duration(r.delayMs ?? 0)} for retry ${r.retry}${r.maxRetries ? ` of ${r.maxRetries}` : ""}`;
  }
}

/** @type {(step: Step, whole: number) => Element} */
function bar({ kind, from, length, firstChunk }, whole) {
  const width = Math.max(0.6, (length / whole) * 100); // The shortest step still shows.
  const mark = `${((from + (firstChunk ?? 0)) / whole) * 100}%`;
  return html("div", {},
    svg("svg", { height: 12, "aria-hidden": "true" },
      svg("rect", { class: "track", width: "100%", height: 12, rx: 2 }),
      svg("rect", { class: kind, x: `${Math.min((from / whole) * 100, 100 - width)}%`, width: `${width}%`, height: 12, rx: 2 }),
      Boolean(firstChunk) && svg("line", { x1: mark, x2: mark, y1: 0, y2: 12 })),
    html("p", { class: "muted" }, `At ${duration(from)}, took ${duration(length)}`, firstChunk ? `, first chunk after ${duration(firstChunk)}` : ""));
}
