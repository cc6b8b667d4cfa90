// The sections and notes that only some options of the fit call for.
import { formatCount, formatNumber } from "../../errors/format.ts";
import type { Candidate } from "../../index.ts";
import type { Analysis } from "../analysis.ts";
import type { Section, Table } from "./document.ts";
import { formatFixed, formatPercent, formatPValue, formatStatistic } from "./format.ts";
import { createStepTable, createTable, formatRowHeading, type Dimension } from "./tables.ts";

/** A brief report lists this many of the best candidates, and the winner. */
const BRIEF_CANDIDATE_COUNT = 5;

/** Says what the tables describe, where that is not the plain table. */
export function listOptionNotes({ method, columnSelection, incompleteRows }: Analysis): string[] {
  const notes = [
    columnSelection &&
      `The fit selected ${formatNumber(columnSelection.selected.length)} of ${formatNumber(columnSelection.columnCount)} features. The rest of the report uses only those.`,
    method.powerTransform &&
      "The class means and standard deviations are in the original units. All else describes the transformed features.",
    incompleteRows &&
      `${formatCount(incompleteRows, "row is", "rows are")} incomplete. A feature's means, standard deviations and F test use the rows that have it.`,
    method.degreesOfFreedom &&
      "The class means, standard deviations and F tests are the ordinary ones, with every row at full weight.",
    (incompleteRows || method.degreesOfFreedom) &&
      "Loadings and standardized coefficients follow from the fitted covariance.",
  ];
  return notes.filter((note) => typeof note === "string");
}

export function createStepwiseSections({ stepwise }: Analysis): Section[] {
  if (!stepwise) return [];
  const counts = `${stepwise.selected.length} of ${formatNumber(stepwise.candidates)}`;
  const paragraphs = [`Wilks' lambda selected ${counts} features. The rest of the report uses only those.`];
  return [{ title: "Stepwise selection", paragraphs, tables: [createStepTable(stepwise)] }];
}

function describeCandidate({ options, settings }: Candidate): string {
  const { shrinkage, pooling, target, diagonal, select, robust, powerTransform } = options;
  const parts = [
    powerTransform && "power transform",
    robust && "robust",
    diagonal && "diagonal",
    target && `${target} target`,
    select && formatCount(select, "feature"),
    settings.components && formatCount(settings.components, "axis", "axes"),
    shrinkage && `γ ${Number(shrinkage.toPrecision(2))}`,
    pooling && `λ ${Number(pooling.toPrecision(2))}`,
  ];
  return parts.filter(Boolean).join(", ") || "plain";
}

export function createCandidateTable(candidates: readonly Candidate[], brief: boolean): Table {
  const listed = candidates.filter(({ isSelected }, i) => !brief || isSelected || i < BRIEF_CANDIDATE_COUNT);
  return {
    head: ["Model", "Options", "Accuracy", "Log loss", "Standard error"],
    nameColumnCount: 2,
    rows: listed.map((candidate) => [
      candidate.kind.toUpperCase() + (candidate.isSelected ? " (selected)" : ""),
      describeCandidate(candidate),
      formatPercent(candidate.accuracy),
      ...[candidate.logLoss, candidate.logLossStandardError].map(formatFixed),
    ]),
    note: listed.length < candidates.length ? `${listed.length} of ${candidates.length} candidates.` : undefined,
  };
}

export function createCandidateSections({ candidates }: Analysis, brief: boolean): Section[] {
  if (!candidates) return [];
  const title = "Candidates";
  if (candidates.length === 0)
    return [{ title, paragraphs: ["There are too few rows to compare models, so the model is the default LDA."] }];
  const paragraph =
    "The selected model is the simplest one whose held-out log loss is within noise of the best. These scores chose it, " +
    "so they are optimistic. γ is the shrinkage, and λ the pooling.";
  return [{ title, paragraphs: [paragraph], tables: [createCandidateTable(candidates, brief)] }];
}

export function createDownweightedSections({ downweighted }: Analysis): Section[] {
  if (!downweighted) return [];
  const [{ count, rows }, title] = [downweighted, "Downweighted rows"];
  if (count === 0)
    return [{ title, paragraphs: ["None: the robust fit gives every row at least half the weight of a typical one."] }];
  const table: Table = {
    head: [formatRowHeading(rows[0]), "Label", "Squared distance", "Weight"],
    nameColumnCount: 2,
    rows: rows.map(({ row, line = row, label, distance, weight }) =>
      [line, label, formatStatistic(distance), formatPValue(weight)].map(String),
    ),
    note: rows.length < count ? `The ${rows.length} rows of least weight.` : undefined,
  };
  const paragraph = `The robust fit gives ${formatCount(count, "row")} under half the weight of a typical one. The farther a row is from its class, the less it counts.`;
  return [{ title, paragraphs: [paragraph], tables: [table] }];
}

export function createTransformSections({ method: { powerTransform } }: Analysis, features: Dimension): Section[] {
  if (!powerTransform) return [];
  const paragraph =
    "Each feature is shifted, scaled and Yeo-Johnson transformed. An exponent of 1 keeps its shape, a smaller one shortens " +
    "its upper tail, and a greater one its lower tail.";
  const table = createTable("Exponents", features, ["Exponent"], (j) => [formatFixed(powerTransform[j])]);
  return [{ title: "Power transform", paragraphs: [paragraph], tables: [table] }];
}
