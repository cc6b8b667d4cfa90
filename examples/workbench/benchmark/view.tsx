import * as Plot from "@observablehq/plot";
import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { createShape, formatShape, type Shape } from "../../../bench/data.ts";
import { formatRatio, formatTime } from "../../../bench/format.ts";
import { Job } from "../jobs/job.ts";
import { JobStatus } from "../jobs/status.tsx";
import { createPlot } from "../plot.ts";
import { Chart, Table } from "../widgets.tsx";
import type { Timing } from "./task.ts";

const SHAPE_FIELDS = [
  { name: "rowCount", label: "Rows", min: 10, max: 5_000_000, defaultValue: 20_000 },
  { name: "columnCount", label: "Columns", min: 1, max: 2000, defaultValue: 128 },
  { name: "classCount", label: "Classes", min: 2, max: 1000, defaultValue: 10 },
];

const shape = signal<Shape>();
const benchmarkJob = new Job("runBenchmark", () => shape.value, { isManual: true });

function createSpeedupChart(timings: Timing[], width: number): Element {
  const bars = timings.flatMap(({ job, libraryMs, baselineMs }) =>
    baselineMs ? { job, ratio: baselineMs / libraryMs } : [],
  );
  return createPlot({
    width,
    height: 50 + 36 * bars.length,
    marginLeft: 120,
    marginRight: 45,
    marginBottom: 40,
    ariaLabel: "Speedup of each job over plain JavaScript",
    x: { label: "Speedup", labelArrow: false, tickSpacing: 60, tickFormat: formatRatio, grid: true },
    y: { domain: bars.map(({ job }) => job), label: null, tickSize: 0, padding: 0.3 },
    marks: [
      Plot.barX(bars, { x: "ratio", y: "job", fill: "var(--accent)", rx2: 3 }),
      Plot.text(bars, { x: "ratio", y: "job", text: ({ ratio }) => formatRatio(ratio), textAnchor: "start", dx: 5 }),
      Plot.ruleX([1], { strokeDasharray: "3 3" }),
    ],
  });
}

function submitShape(event: SubmitEvent): void {
  event.preventDefault();
  const [rowCount, columnCount, classCount] = new FormData(event.target as HTMLFormElement).values().map(Number);
  shape.value = createShape(rowCount, columnCount, classCount);
  benchmarkJob.start();
}

function Timings(): VNode {
  const { result, preview } = benchmarkJob.state.value;
  const timings = result ?? preview ?? [];
  const text = result
    ? `Measured on ${formatShape(shape.value!)} classes. All outputs match.`
    : "Choose a size. Plain JavaScript needs a minute for 60,000 × 784.";
  return (
    <div class="stack">
      <JobStatus job={benchmarkJob} text={text} />
      {timings.length > 0 && (
        <div id="timings" class="card stack">
          {timings[0].baselineMs && (
            <Chart draw={(width) => createSpeedupChart(timings, width)} dependencies={[timings]} />
          )}
          <Table caption="Times; ✓ marks matching outputs">
            <thead>
              <tr>
                <th>Job</th>
                <th>Library</th>
                <th>Plain JS</th>
              </tr>
            </thead>
            <tbody>
              {timings.map(({ job, libraryMs, baselineMs }) => (
                <tr>
                  <td class="wrap">{job}</td>
                  <td>{formatTime(libraryMs)}</td>
                  <td>{baselineMs ? `${formatTime(baselineMs)} ✓` : "–"}</td>
                </tr>
              ))}
            </tbody>
          </Table>
        </div>
      )}
    </div>
  );
}

export function BenchmarkTab(): VNode {
  return (
    <div class="columns">
      <form id="shape-form" class="card stack" onSubmit={submitShape}>
        {SHAPE_FIELDS.map(({ label, ...attributes }) => (
          <label>
            {label} <input type="number" required {...attributes} />
          </label>
        ))}
        <button class="primary">Measure</button>
      </form>
      <Timings />
    </div>
  );
}
