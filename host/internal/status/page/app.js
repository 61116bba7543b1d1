// Asks the gateway every two seconds, and draws what it last said.

import { ask, token } from "./api.js";
import { recentView } from "./calls.js";
import { html, update } from "./dom.js";
import { count, moment } from "./format.js";
import { here, link, spans } from "./place.js";
import { pluginsView } from "./plugins.js";
import { routesView } from "./routes.js";
import { timelineView } from "./timeline.js";

/** @import { Answer, Running, Timeline, Traffic } from "./types.js" */

const intervalMs = 2000;

/** @type {(id: string) => HTMLElement} */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const tokenInput = /** @type {HTMLInputElement} */ (part("token"));
const queryInput = /** @type {HTMLInputElement} */ (part("query"));

/** @type {{ running?: Running, heard?: number, problem?: string, traffic?: Answer<Traffic>, timeline?: Answer<Timeline> }} */
let state = {};
let place = here();
let locked = false;
let revealTimeline = place.call !== "";

/**
 * Returns a function that asks now and then keeps asking. Each kind of data has its own,
 * so that a slow journal holds back nothing else.
 * @template T
 * @param {() => string} path is "" while there is nothing to ask.
 * @param {(answer: Answer<T>) => void} accept
 */
function poller(path, accept) {
  let timer = 0, latest = 0;
  return async function poll() {
    clearTimeout(timer);
    const turn = ++latest;
    if (locked || document.hidden || !path()) return;
    /** @type {Answer<T>} */
    const answer = await ask(path());
    if (turn !== latest || locked) return;
    timer = setTimeout(poll, intervalMs);
    if (answer.status === 401) return lock();
    accept(answer);
    draw();
  };
}

const polls = [
  poller(() => "status/running", (/** @type {Answer<Running>} */ answer) => {
    state.problem = answer.message;
    if (answer.data) state = { ...state, running: answer.data, heard: Date.now() };
  }),
  poller(() => `status/traffic?span=${place.span}`, (/** @type {Answer<Traffic>} */ answer) => {
    if (answer.status !== 0) state.traffic = answer;
  }),
  poller(() => place.call && `status/call?id=${encodeURIComponent(place.call)}`, (/** @type {Answer<Timeline>} */ answer) => {
    if (answer.data || !state.timeline?.data) state.timeline = answer;
  }),
];

function refresh() {
  for (const poll of polls) void poll();
}

function lock() {
  part("token-problem").textContent = token.get() ? "The gateway refused that token." : "";
  token.forget();
  locked = true;
  state = {};
  draw();
  tokenInput.focus();
}

function draw() {
  const { running, heard, problem, traffic, timeline } = state;
  part("sign-in").hidden = !locked;
  part("status").hidden = !running;
  part("status").classList.toggle("stale", Boolean(problem));
  update(part("updated"), [new Text(heard ? `Updated ${moment(heard)}` : "")]);
  update(part("notices"), [
    problem && `Unreachable: ${problem}. ${heard ? `This is its state at ${moment(heard)}. ` : ""}The page keeps trying.`,
    !problem && traffic?.message && `Calls are missing, because ${traffic.message}.`,
    running?.lostRecords && `This gateway could not write ${count(running.lostRecords, "record")} to the journal, so the figures are too low.`,
  ].map((text) => Boolean(text) && html("p", { class: "notice" }, String(text))));
  if (!running) return;

  update(part("version"), [new Text(running.version)]);
  update(part("spans"), [...spans].map(([span, label]) => html("a", { href: link({ span }), "aria-current": span === place.span && "true" }, label)));
  update(part("routes"), routesView(running, traffic?.data));
  update(part("timeline"), [timeline && timelineView(timeline, running)]);
  update(part("recent"), [traffic?.data && recentView(traffic.data.recent, running)]);
  update(part("plugins"), [pluginsView(running.plugins)]);
  if (revealTimeline && timeline && traffic) { // The plots above it have taken their room by now.
    revealTimeline = false;
    part("timeline").focus({ preventScroll: true });
    part("timeline").scrollIntoView({ block: "nearest" });
  }
}

addEventListener("hashchange", () => {
  const before = place;
  place = here();
  if (place.call !== before.call) {
    state.timeline = undefined;
    revealTimeline = place.call !== "";
    if (!place.call) queryInput.focus({ preventScroll: true });
  }
  draw();
  refresh();
});

part("search").addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = link({ call: queryInput.value.trim() });
});

part("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  token.set(tokenInput.value.trim());
  tokenInput.value = "";
  locked = false;
  refresh();
});

document.addEventListener("visibilitychange", refresh);
refresh();
