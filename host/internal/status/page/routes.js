import { badge, facts, html } from "./dom.js";
import { compact, count, dollars, duration, moment } from "./format.js";
import { plot } from "./plot.js";

/** @import { Policy, Route, Running, Setting, Summary, Traffic } from "./types.js" */

// Health is judged by the latest bars that hold this many calls, so that an old outage stops counting.
const telling = 20;

/** The traffic is missing while the journal is. @type {(running: Running, traffic?: Traffic) => (Element | false)[]} */
export function routesView(running, traffic) {
  const used = traffic?.routes.map((summary) => summary.route) ?? [];
  // A client may name any route. Those that this gateway lacks get a card only if a call was answered.
  const elsewhere = traffic?.routes.filter((s) => !running.routes.some((route) => route.name === s.route)) ?? [];
  const unknown = elsewhere.filter((s) => s.answered + s.recovered === 0);
  const shown = running.routes.filter((route) => route.live || route.configured || used.includes(route.name));
  const others = running.routes.filter((route) => !shown.includes(route));
  const names = [...shown.map((route) => route.name), ...elsewhere.filter((s) => !unknown.includes(s)).map((s) => s.route)];
  return [
    (used.length === 0 && traffic !== undefined || shown.length === 0) && welcome(running),
    html("div", { class: "cards", "data-key": "cards" }, ...names.map((name) => card(name, running, traffic))),
    unknown.length > 0 && fold("unknown", `${count(unknown.reduce((sum, s) => sum + s.calls, 0), "call")} to routes that this gateway lacks`,
      unknown.slice(0, 100).map((s) => `${s.route || "no route"} (${s.calls})`)),
    others.length > 0 && fold("others", `${count(others.length, "other route")}, not set up`,
      others.map((route) => `${route.name} (${route.problem || route.apiKeyEnv.join(" or ") || "not configured"})`)),
  ];
}

/** @type {(key: string, title: string, items: string[]) => Element} */
const fold = (key, title, items) =>
  html("details", { class: "others", "data-key": key }, html("summary", {}, title), html("p", { class: "muted" }, items.join(", ")));

/** @type {(running: Running) => Element} */
function welcome(running) {
  if (!running.routes.some((route) => route.live)) {
    return html("div", { class: "card welcome" }, html("h3", {}, "No route is live"),
      html("p", {}, "Give a route a key, or ask what is wrong:"), html("pre", {}, "llmhost login ROUTE\nllmhost doctor"));
  }
  const base = new URL(".", location.href).href.slice(0, -1);
  return html("div", { class: "card welcome" }, html("h3", {}, "No calls in this span yet"),
    html("p", {}, "Point a client here, and name a model as route/model or by an alias. Its key is the gateway's token, or anything if there is none."),
    html("pre", {}, `export OPENAI_BASE_URL=${base}/v1\nexport ANTHROPIC_BASE_URL=${base}`));
}

/** @type {(name: string, running: Running, traffic?: Traffic) => Element} */
function card(name, running, traffic) {
  const route = running.routes.find((r) => r.name === name);
  const summary = traffic?.routes.find((s) => s.route === name);
  const rests = running.cooldowns.filter((rest) => rest.route === name);
  return html("article", { class: "card", "data-key": name, "aria-label": `Route ${name}` },
    html("div", { class: "heading" },
      html("h3", {}, name, " ", html("span", { class: "muted" }, route?.plugin)),
      readiness(running, route) ?? (traffic ? health(summary, rests.some((rest) => !rest.account)) : badge("", "Live"))),
    route?.problem && html("p", { class: "problem" }, route.problem),
    route && !route.live && !route.problem &&
      html("p", { class: "muted" }, `Set ${route.apiKeyEnv.join(" or ") || "it up in the configuration"}, or run llmhost login ${name}.`),
    ...(traffic && summary?.calls ? [figures(summary), plot(summary, traffic)] : []),
    summary && failures(summary),
    rests.length > 0 && html("ul", { "aria-label": "Cooldowns" }, ...rests.map((rest) => html("li", {}, badge("warn", "Cooldown"), " ",
      rest.account ? `Account ${rest.account} rests for ${rest.model}` : `Aliases try ${rest.model} last`, ` until ${moment(rest.until)}`))),
    route?.retryPolicy && policyView(route.retryPolicy));
}

/** What keeps a route from serving now, if anything. @type {(running: Running, route?: Route) => Element | undefined} */
function readiness(running, route) {
  if (!route) return badge("", "Not on this gateway");
  if (route.problem) return badge("bad", "Cannot serve");
  if (!route.live) return badge("warn", "Not live");
  return running.plugins.some((p) => p.name === route.plugin && p.state === "crashing") ? badge("bad", "Plugin crashing") : undefined;
}

/** Demoted says that an alias has just given up on the route. @type {(summary: Summary | undefined, demoted: boolean) => Element} */
function health(summary, demoted) {
  let ended = 0, failed = 0, recovered = 0;
  for (const tally of summary?.series.toReversed() ?? []) {
    if (ended >= telling) break;
    ended += tally.answered + tally.recovered + tally.failed;
    failed += tally.failed;
    recovered += tally.recovered;
  }
  // A call that fell back counts on the route that saved it, and leaves only its failed attempts on the other.
  const failedAttempts = Object.values(summary?.codes ?? {}).reduce((sum, n) => sum + n, 0);
  if (ended === 0) return failedAttempts > 0 ? badge("bad", "Failing") : badge("", "Idle");
  if (failed / ended >= 0.5) return badge("bad", "Failing");
  const degraded = demoted || failed / ended >= 0.05 || Math.min(recovered, failedAttempts) / ended >= 0.2;
  return degraded ? badge("warn", "Degraded") : badge("good", "Healthy");
}

/** @type {(s: Summary) => Element} */
function figures(s) {
  const whole = s.answered + s.recovered, ended = whole + s.failed;
  return facts([
    ["Success", ended ? `${Math.floor((whole * 1000) / ended) / 10}%` : "–"], // Rounded down: 100% means all.
    ["First chunk p50 / p95", s.firstOutputP50Ms ? `${duration(s.firstOutputP50Ms)} / ${duration(s.firstOutputP95Ms)}` : "–"],
    ["Tokens in / out", `${compact(s.inputTokens)} / ${compact(s.outputTokens)}`],
    ["Cost", dollars(s.cost)],
  ], "figures");
}

/** @type {(summary: Summary) => Element | false} */
function failures(summary) {
  const codes = Object.entries(summary.codes).sort((a, b) => b[1] - a[1]);
  return codes.length > 0 && html("p", { class: "chips", "data-key": "codes" },
    html("span", { class: "muted" }, "Failed attempts"), ...codes.map(([code, n]) => html("code", {}, `${code} ${n}`)));
}

/** @type {(policy: Policy) => Element} */
function policyView({ mode, maxRetries, retryableCodes, beforeOutputOnly, backoff }) {
  const normal = mode.value === "normal"; // Another mode ignores the limits.
  /** @type {Record<string, Setting<string | number | boolean | string[] | null>>} */
  const settings = { mode, ...(normal && { maxRetries, beforeOutputOnly }), ...backoff, ...(normal && { retryableCodes }) };
  const waits = `waits of ${duration(backoff.initialDelayMs.value)} to ${duration(backoff.maxDelayMs.value)}`;
  const limit = normal ? `up to ${maxRetries.value} ${maxRetries.value === 1 ? "retry" : "retries"}` : `mode ${mode.value}`;
  return html("details", {},
    html("summary", {}, `Policy: ${normal && maxRetries.value === 0 ? "no retries" : `${limit}, ${waits}`}`),
    facts(Object.entries(settings).map(([name, { value, from }]) =>
      [name, html("span", {}, [value].flat().join(", ") || "none", html("span", { class: "muted" }, ` (${from})`))])));
}
