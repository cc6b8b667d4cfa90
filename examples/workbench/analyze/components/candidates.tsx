import type { Candidate } from "discriminant";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatPercent } from "../../format.ts";
import { Table } from "../../widgets.tsx";

const INITIAL_ROW_COUNT = 4;

/** Names a candidate by its options, as the form spells them. */
function describeCandidate({ kind, options, settings: { components } }: Candidate): string {
  const parts = Object.entries({ ...options, components })
    .filter(([, value]) => value)
    .map(([name, value]) => {
      if (typeof value === "number") return `${name} ${Number.isInteger(value) ? value : Number(value.toPrecision(2))}`;
      return typeof value === "string" ? `${name} ${value}` : name;
    });
  return [kind.toUpperCase(), ...parts].join(", ");
}

/** The best candidates of an automatic selection, and always the selected one. */
export function CandidateTable({ candidates }: { candidates: Candidate[] }): VNode | null {
  const [showsAll, setShowsAll] = useState(false);
  if (candidates.length === 0) return null;
  const listed = candidates.filter(({ isSelected }, index) => showsAll || isSelected || index < INITIAL_ROW_COUNT);
  return (
    <section class="card stack tight" aria-labelledby="candidates-title">
      <h3 id="candidates-title">Models compared</h3>
      <Table caption="By log loss. Among those that are equal within noise, the simplest is selected. Its figures here are optimistic.">
        <thead>
          <tr>
            <th>Candidate</th>
            <th>Log loss</th>
            <th>Accuracy</th>
          </tr>
        </thead>
        <tbody id="candidates">
          {listed.map((candidate) => (
            <tr class={candidate.isSelected ? "selected" : undefined}>
              <td class="wrap">
                {describeCandidate(candidate)} {candidate.isSelected && <b>(selected)</b>}
              </td>
              <td class="wrap">{`${candidate.logLoss.toFixed(3)} ±\u00a0${candidate.logLossStandardError.toFixed(3)}`}</td>
              <td>{formatPercent(candidate.accuracy)}</td>
            </tr>
          ))}
        </tbody>
      </Table>
      <div class="row">
        <button type="button" class="link" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show the best only" : `Show all ${candidates.length} candidates`}
        </button>
      </div>
    </section>
  );
}
