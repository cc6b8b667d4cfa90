import type { Label } from "discriminant";
import type { VNode } from "preact";
import { formatNumber } from "../../format.ts";
import { Chart, Table } from "../../widgets.tsx";
import { createProjectionPlot, getClassStyle } from "../plots.ts";
import type { ModelSummary, Points } from "../tasks/model.ts";

const MAX_LEGEND_ENTRY_COUNT = 20;

interface ProjectionFigureProps {
  model: ModelSummary;
  caption: string;
  newRows?: Points;
  selectedRow?: number;
}

export function ProjectionFigure({ model, caption, newRows, selectedRow }: ProjectionFigureProps): VNode | null {
  const { projection, classes } = model;
  if (!projection) return null;
  return (
    <figure class="projection">
      <Chart
        draw={(width) => createProjectionPlot(projection, classes, width, newRows, selectedRow)}
        dependencies={[projection, newRows, selectedRow]}
      />
      <ul class="row class-legend">
        {classes.slice(0, MAX_LEGEND_ENTRY_COUNT).map((label, k) => (
          <li>
            <svg viewBox="-5 -5 10 10" aria-hidden="true">
              <path d={`M0,0${getClassStyle(k).path}`} fill={getClassStyle(k).color} />
            </svg>
            {String(label)}
          </li>
        ))}
        {classes.length > MAX_LEGEND_ENTRY_COUNT && <li>…</li>}
      </ul>
      <figcaption class="muted">{caption}</figcaption>
    </figure>
  );
}

export function ConfusionTable({ classes, confusion }: { classes: Label[]; confusion: number[][] }): VNode {
  return (
    <Table caption="Held-out rows, by true class (rows) and predicted class (columns)">
      <thead>
        <tr>
          <td />
          {classes.map((label) => (
            <th scope="col">{String(label)}</th>
          ))}
        </tr>
      </thead>
      <tbody id="confusion">
        {confusion.map((counts, k) => (
          <tr>
            <th scope="row">{String(classes[k])}</th>
            {counts.map((count, predicted) => (
              <td class={predicted === k ? "correct" : count > 0 ? "incorrect" : "muted"}>{formatNumber(count)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}
