import * as Plot from "@observablehq/plot";

/** Returns a plot that assistive technology treats as one image, named by `ariaLabel`. */
export function createPlot(options: Plot.PlotOptions & { ariaLabel: string }): Element {
  const plot = Plot.plot({ style: { fontSize: "13px" }, ...options });
  plot.setAttribute("role", "img");
  // Plot names each group of marks, which ARIA prohibits for an element without a role.
  for (const group of plot.querySelectorAll("[aria-label]")) group.removeAttribute("aria-label");
  return plot;
}

/** The first plot also compiles the plotting library. Doing that early shortens the task that draws the first result. */
export function warmUpPlots(): void {
  createPlot({ ariaLabel: "", grid: true, marks: [Plot.dot([[0, 1]]), Plot.text([[1, 0]])] });
}
