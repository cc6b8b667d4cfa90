import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom/worker";
import { escapeControlCharacters } from "../content/escape.ts";

/** Six of Okabe and Ito's colorblind-safe colors. */
const OKABE_ITO_COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];
/** The four added colors differ from those in lightness or hue. */
const COLORS = [...OKABE_ITO_COLORS, "#999933", "#882255", "#888888", "#6a5acd"];
const SYMBOLS = ["circle", "triangle", "square", "diamond", "cross", "star", "wye"] as const;
const MAX_NAME_LENGTH = 24;
const CHARACTER_WIDTH = 7.4;

export function getClassColor(classIndex: number): string {
  return COLORS[classIndex % COLORS.length];
}

/** Classes differ by symbol too, so that color is never the only cue. */
export function getClassSymbol(classIndex: number): Plot.SymbolName {
  return SYMBOLS[classIndex % SYMBOLS.length];
}

/** Returns a label or a feature name, escaped and truncated for a plot. */
export function truncateName(name: unknown): string {
  const characters = [...escapeControlCharacters(String(name))];
  return (characters.length > MAX_NAME_LENGTH ? [...characters.slice(0, MAX_NAME_LENGTH - 1), "…"] : characters).join(
    "",
  );
}

/** Returns the margin, in pixels, that fits the longest of `names`. */
export function estimateMargin(names: readonly string[]): number {
  return 16 + CHARACTER_WIDTH * Math.max(...names.map((name) => name.length));
}

/** Renders a plot to SVG text in a private document, so that it needs no DOM. Channel colors are literal. */
export function renderSvg(ariaLabel: string, options: Plot.PlotOptions): string {
  const { document } = parseHTML("<!doctype html><html></html>");
  const x = { labelAnchor: "center", labelArrow: "none", ...options.x } as const;
  const y = { labelArrow: "none", ...options.y } as const;
  const color = { type: "identity" } as const;
  const svg = Plot.plot({ width: 640, marginBottom: 44, color, ...options, x, y, document, ariaLabel });
  svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
  svg.setAttribute("role", "img");
  svg.setAttribute("font-size", "13");
  // Plot's style sheet would apply to the whole page, and a strict content security policy would block it.
  svg.querySelector("style")?.remove();
  return svg.outerHTML;
}
