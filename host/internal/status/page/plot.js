import { html, svg } from "./dom.js";
import { compact, count, day, minute } from "./format.js";

/** @import { Summary, Tally, Traffic } from "./types.js" */

const top = 22, base = 112, height = 132;
const hourMs = 3_600_000;

/** From the bottom of a bar up. @type {{ kind: string, label: string, of: (tally: Tally) => number }[]} */
const layers = [
  { kind: "answered", label: "answered", of: (t) => t.answered },
  { kind: "recovered", label: "recovered", of: (t) => t.recovered },
  { kind: "failed", label: "failed", of: (t) => t.failed },
  { kind: "other", label: "aborted or retrying", of: (t) => t.aborted + t.retrying },
];

/** @type {(tally: Tally) => number} */
const total = (tally) => layers.reduce((sum, layer) => sum + layer.of(tally), 0);

/** @type {(tally: Tally) => string} */
const inWords = (tally) => layers.map((layer) => `${layer.of(tally)} ${layer.label}`).join(", ");

/** The least round number from n up whose half is whole. @type {(n: number) => number} */
function ceiling(n) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(n, 1)));
  return [1, 2, 3, 4, 6, 8, 10].map((factor) => factor * unit).find((round) => round >= n && round % 2 === 0) ?? n;
}

/** Stacked bars of a route's calls. Widths are percentages, so that text keeps its size. @type {(summary: Summary, traffic: Traffic) => Element} */
export function plot(summary, traffic) {
  const { series } = summary;
  const since = Date.parse(traffic.since), span = Date.parse(traffic.until) - since, step = span / series.length;
  const most = ceiling(Math.max(...series.map(total))), slot = 100 / series.length;
  /** @type {(calls: number) => number} */
  const y = (calls) => base - (calls / most) * (base - top);

  const bars = series.map((tally, i) => {
    const from = since + i * step;
    let below = 0;
    return total(tally) > 0 && svg("g", {},
      svg("title", {}, `${day(from)} ${minute(from)}–${minute(from + step)}: ${inWords(tally)}`),
      ...layers.map(({ kind, of }) => of(tally) > 0 && svg("rect", {
        class: kind, x: `${(i + 0.1) * slot}%`, width: `${0.8 * slot}%`, y: y(below += of(tally)), height: base - y(of(tally)),
      })));
  });
  const levels = [0, most / 2, most].flatMap((calls) => [
    svg("line", { x1: 0, x2: "100%", y1: y(calls), y2: y(calls) }),
    svg("text", { x: -6, y: y(calls) + 4, "text-anchor": "end" }, compact(calls)),
  ]);
  const times = [0, 0.25, 0.5, 0.75, 1].map((share) =>
    svg("text", { x: `${share * 100}%`, y: height - 4, "text-anchor": share === 0 ? "start" : share === 1 ? "end" : "middle" },
      (span > 24 * hourMs ? day : minute)(since + share * span)));
  const unit = `Calls per ${step < hourMs ? `${step / 60_000} min` : `${step / hourMs} h`}`;

  return html("figure", {},
    svg("svg", { class: "plot", height, role: "img", "aria-label": `${unit}. ${count(summary.calls, "call")}: ${inWords(summary)}` },
      svg("text", { x: 0, y: 11 }, unit), ...levels, ...times, ...bars),
    html("ul", { class: "legend" }, ...layers.map(({ kind, label, of }) => (kind !== "other" || of(summary) > 0) &&
      html("li", {}, svg("svg", { width: 11, height: 11, "aria-hidden": "true" }, svg("rect", { class: kind, width: 11, height: 11, rx: 2 })),
        `${of(summary).toLocaleString("en")} ${label}`))));
}
