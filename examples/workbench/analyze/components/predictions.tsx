// The table of a classified file, and the explanation of one row.
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { formatList, formatNumber, formatPercent } from "../../format.ts";
import { JobStatus } from "../../jobs/status.tsx";
import { Table } from "../../widgets.tsx";
import { explainJob, selectedRow, selectRow } from "../state.ts";
import type { Classification, RowExplanation, ScoredRows } from "../tasks/classify.ts";
import type { ModelSummary } from "../tasks/model.ts";
import { formatColumnName } from "./inputs.tsx";

const PAGE_SIZE = 10;
/** With more classes, the table shows only the posterior of the predicted one. */
const MAX_POSTERIOR_COLUMN_COUNT = 6;

/** A posterior of exactly 0 or 1 is rounded, not certain. */
function formatPosterior(posterior: number): string {
  return formatPercent(Math.max(Number.EPSILON, Math.min(1 - Number.EPSILON, posterior)));
}

function readIds({ idBytes, idEnds }: ScoredRows, row: number): string[] {
  return JSON.parse(new TextDecoder().decode(idBytes.subarray(idEnds[row - 1] ?? 0, idEnds[row])));
}

interface PredictionTableProps {
  model: ModelSummary;
  classification: Classification;
  idNames: readonly string[];
}

export function PredictionTable({ model: { classes }, classification, idNames }: PredictionTableProps): VNode {
  const { rows, agreement } = classification;
  const [pageText, setPageText] = useState("1");
  const [showsErrorsOnly, setShowsErrorsOnly] = useState(false);
  const subset = showsErrorsOnly ? agreement?.misclassifiedRows : undefined;
  const rowCount = (subset ?? rows.lines).length;
  const pageCount = Math.max(1, Math.ceil(rowCount / PAGE_SIZE));
  const page = Math.max(1, Math.min(pageCount, Math.floor(Number(pageText)) || 1));
  const start = (page - 1) * PAGE_SIZE;
  const length = Math.min(PAGE_SIZE, rowCount - start);
  const pageRows = Array.from({ length }, (_, i) => subset?.[start + i] ?? start + i);
  const showsAllPosteriors = classes.length <= MAX_POSTERIOR_COLUMN_COUNT;

  function renderRow(row: number): VNode {
    const predicted = rows.classIndices[row];
    const labelIndex = agreement?.labelIndices[row] ?? -1;
    const isError = predicted >= 0 && labelIndex >= 0 && labelIndex !== predicted;
    const posteriors = [...rows.posteriors.subarray(row * classes.length, (row + 1) * classes.length)];
    const isScored = !Number.isNaN(posteriors[0]);
    const isSelected = row === selectedRow.value;
    return (
      <tr key={row} class={isSelected ? "selected" : undefined}>
        <th scope="row">
          <button
            type="button"
            class="link"
            aria-label={`Explain line ${rows.lines[row]}`}
            aria-pressed={isSelected}
            disabled={!isScored}
            onClick={() => selectRow(isSelected ? undefined : row)}
          >
            {rows.lines[row]}
          </button>
        </th>
        {readIds(rows, row).map((text) => (
          <td class="text">{text}</td>
        ))}
        <td class="text">
          {predicted >= 0 ? (
            <b>{String(classes[predicted])}</b>
          ) : (
            <i class="muted">{isScored ? "abstained" : "missing cells"}</i>
          )}
        </td>
        {agreement && (
          <td
            class={isError ? "text incorrect" : "text"}
          >{`${agreement.labels[labelIndex] ?? ""}${isError ? " ✗" : ""}`}</td>
        )}
        {(showsAllPosteriors ? posteriors : [posteriors[predicted] ?? NaN]).map((posterior) => (
          <td>{Number.isNaN(posterior) ? "" : formatPosterior(posterior)}</td>
        ))}
      </tr>
    );
  }

  return (
    <div class="stack tight">
      <Table caption="Predictions. Select a line to explain it.">
        <thead>
          <tr>
            <th>Line</th>
            {[...idNames.map(formatColumnName), "Predicted", ...(agreement ? ["Label"] : [])].map((name) => (
              <th class="text">{name}</th>
            ))}
            {showsAllPosteriors ? classes.map((label) => <th>P({String(label)})</th>) : <th>Posterior</th>}
          </tr>
        </thead>
        <tbody id="predictions">{pageRows.map(renderRow)}</tbody>
      </Table>
      <div class="row">
        <button type="button" aria-disabled={page === 1} onClick={() => setPageText(`${Math.max(1, page - 1)}`)}>
          Previous
        </button>
        <label class="option">
          Page
          <input
            type="number"
            min={1}
            max={pageCount}
            value={pageText}
            onInput={(event) => setPageText(event.currentTarget.value)}
          />
          of {formatNumber(pageCount)}
        </label>
        <button
          type="button"
          aria-disabled={page === pageCount}
          onClick={() => setPageText(`${Math.min(pageCount, page + 1)}`)}
        >
          Next
        </button>
        {agreement && (
          <label class="option">
            <input
              type="checkbox"
              checked={showsErrorsOnly}
              onChange={(event) => (setShowsErrorsOnly(event.currentTarget.checked), setPageText("1"))}
            />
            Misclassified only
          </label>
        )}
      </div>
    </div>
  );
}

function ContributionTable({ explanation, line }: { explanation: RowExplanation; line: number }): VNode {
  const { label, against, logOdds, base, terms, otherCount, otherContribution } = explanation;
  const rows = [
    ...terms,
    ...(otherCount > 0
      ? [{ feature: `${formatNumber(otherCount)} more`, value: undefined, contribution: otherContribution }]
      : []),
    { feature: "Priors and constants", value: undefined, contribution: base },
  ];
  const maxMagnitude = Math.max(...rows.map(({ contribution }) => Math.abs(contribution)));
  const table = useRef<HTMLDivElement>(null);
  useEffect(() => table.current?.scrollIntoView({ block: "nearest" }), [explanation]);
  return (
    <div id="explanation" ref={table}>
      <Table
        caption={`Line ${line}: the log-odds of ${formatList([label])} against ${formatList([against])} are ${logOdds.toFixed(2)}`}
      >
        <thead>
          <tr>
            <th>Feature</th>
            <th>Value</th>
            <th>Contribution</th>
            <td />
          </tr>
        </thead>
        <tbody>
          {rows.map(({ feature, value, contribution }) => (
            <tr>
              <td class="wrap">{feature}</td>
              <td>{value === undefined ? "" : Number(value.toPrecision(6))}</td>
              <td>{contribution.toFixed(2)}</td>
              <td class="bar">
                <span
                  class={contribution < 0 ? "negative" : "positive"}
                  style={{ width: `${(50 * Math.abs(contribution)) / maxMagnitude}%` }}
                />
              </td>
            </tr>
          ))}
        </tbody>
      </Table>
    </div>
  );
}

export function RowExplanationPanel({ rows }: { rows: ScoredRows }): VNode | null {
  const [row, explanation] = [selectedRow.value, explainJob.result.value];
  if (row === undefined) return null;
  return explanation ? (
    <ContributionTable explanation={explanation} line={rows.lines[row]} />
  ) : (
    <JobStatus job={explainJob} />
  );
}
