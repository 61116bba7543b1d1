import { badge, html, table } from "./dom.js";

/** @import { Plugin, Tone } from "./types.js" */

/** @type {Record<Plugin["state"], Tone>} */
const tones = { running: "good", idle: "", draining: "warn", crashing: "bad", failed: "bad" };

/** @type {(plugins: Plugin[]) => Element} */
export function pluginsView(plugins) {
  if (plugins.length === 0) return html("p", { class: "card muted" }, "There are no plugins. llmhost doctor says where it looked.");
  return table(["Plugin", "State", "Version", "Roles", "Generation", "Restarts", "Open streams"], plugins.map((p) =>
    html("tr", { "data-key": p.generation },
      html("td", { class: "long" }, html("strong", {}, p.name), p.problem && html("p", { class: "problem" }, p.problem)),
      html("td", {}, badge(tones[p.state], p.state)),
      html("td", { class: "long" }, p.version),
      html("td", {}, p.roles.join(", ")),
      html("td", { "data-label": "Generation" }, String(p.generation)),
      html("td", { "data-label": "Restarts" }, String(p.restarts)),
      html("td", { "data-label": "Open streams" }, String(p.streams)))));
}
