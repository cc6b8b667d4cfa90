// `discriminant/report`: the tables of a discriminant analysis, and their renderers. It needs neither Node nor a DOM.
export type * from "./analysis.ts";
export { analyze } from "./analyze.ts";
export type { Figure, PlotName, ReportOptions } from "./content/document.ts";
export { findings } from "./content/findings.ts";
export { renderHtml } from "./html.ts";
export type * from "./options.ts";
export { renderPlot } from "./plots/index.ts";
export { computeRocCurve, type RocCurve } from "./statistics/curves.ts";
export { stepwise } from "./statistics/stepwise.ts";
export { renderText, type TextOptions } from "./text.ts";
