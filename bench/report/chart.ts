import { mkdirSync, writeFileSync } from "node:fs";
import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { formatRatio } from "../format.ts";
import type { ResultRow } from "../suite.ts";

const PEER_COLORS: Record<string, string> = {
  "scikit-learn": "#e08214",
  "onnxruntime-node": "#7b5ea7",
  "onnxruntime-web": "#2a9d8f",
  baseline: "#6b7785",
};

/** Plots each job's speedups, one facet per peer, and writes docs/images/NAME.svg. */
export function writeChart(name: string, rows: ResultRow[]): void {
  const bars = rows.flatMap(({ speedups = [] }) => speedups).filter(({ peer }) => peer in PEER_COLORS);
  if (bars.length === 0) return;
  const jobs = [...new Set(bars.map(({ job }) => job))];
  const ratios = bars.map(({ ratio }) => ratio);
  const channels = { y: "job", fx: "peer" };
  const svg = Plot.plot({
    document: parseHTML("<html></html>").document,
    width: 880,
    height: 80 + 24 * jobs.length,
    marginLeft: 240,
    marginTop: 34,
    marginBottom: 44,
    style: { background: "white", color: "#1c2430", fontSize: "12px" },
    x: {
      type: "log",
      domain: [Math.min(0.5, ...ratios), Math.max(...ratios) * 6],
      label: "Peer time / discriminant time (below 1×, the peer is faster)",
      labelAnchor: "center",
      labelArrow: false,
      ticks: [1, 10, 100].filter((tick) => tick < Math.max(...ratios) * 3),
      tickFormat: formatRatio,
    },
    y: { domain: jobs, label: null, tickSize: 0, padding: 0.3 },
    fx: { domain: Object.keys(PEER_COLORS).filter((peer) => bars.some((bar) => bar.peer === peer)), label: null },
    color: { domain: Object.keys(PEER_COLORS), range: Object.values(PEER_COLORS) },
    marks: [
      Plot.barX(bars, { ...channels, x1: 1, x2: "ratio", fill: "peer" }),
      Plot.ruleX([1]),
      Plot.text(bars, {
        ...channels,
        x: ({ ratio }) => Math.max(1, ratio),
        text: ({ ratio }) => formatRatio(ratio),
        textAnchor: "start",
        dx: 4,
      }),
    ],
  });
  svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
  mkdirSync("docs/images", { recursive: true });
  writeFileSync(`docs/images/${name}.svg`, `${svg.outerHTML}\n`);
}
