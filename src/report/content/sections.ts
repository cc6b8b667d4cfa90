import { formatNumber } from "../../errors/format.ts";
import { sumValues } from "../../data/matrix.ts";
import type { Analysis, ChiSquareTest, Omission } from "../analysis.ts";
import { listAdvice } from "./advice.ts";
import { DISPLAY_LIMITS, type ReportOptions, type Section, type Table } from "./document.ts";
import { describeMethod, listResults } from "./findings.ts";
import { formatAxisName, formatFixed, formatPercent, formatPValue, formatShape, formatStatistic } from "./format.ts";
import * as options from "./option-sections.ts";
import * as tables from "./tables.ts";

type Dimensions = Record<"features" | "classes" | "axes", tables.Dimension>;

/** Returns the content of a report. `brief` omits the sections after the axes. */
export function createReport(
  analysis: Analysis,
  { title = "Discriminant analysis", notes = [] }: ReportOptions,
  brief = false,
): { title: string; subtitle: string; sections: Section[] } {
  const { method, rows, features, classes, warnings } = analysis;
  const dimensions: Dimensions = {
    features: tables.selectFeatureDimension(analysis, brief ? DISPLAY_LIMITS.briefFeatures : DISPLAY_LIMITS.features),
    classes: tables.selectClassDimension(classes),
    axes: tables.selectAxisDimension(analysis, DISPLAY_LIMITS.axes),
  };
  const methodParagraphs = [
    describeMethod(method, classes),
    ...options.listOptionNotes(analysis),
    ...notes,
    ...warnings.map(({ message }) => message),
  ];
  const advice = listAdvice(analysis);
  const sections: Section[] = [
    {
      title: "Findings",
      paragraphs: [...listResults(analysis), ...getOmissionReasons(analysis, "figures")],
      plots: ["scores", "histogram"],
    },
    ...(advice.length > 0 ? [{ title: "What to try next", paragraphs: advice }] : []),
    { title: "Method and data", paragraphs: methodParagraphs },
    ...options.createCandidateSections(analysis, brief),
    ...options.createStepwiseSections(analysis),
    createAccuracySection(analysis, brief),
    ...createClassMetricSections(analysis, dimensions),
    ...options.createDownweightedSections(analysis),
    createAxesSection(analysis, dimensions),
    ...(brief ? [] : options.createTransformSections(analysis, dimensions.features)),
    ...(brief ? [] : [createTestsSection, createDetailSections, createMisclassifiedRowSections]).flatMap((create) =>
      create(analysis, dimensions),
    ),
  ];
  return { title, subtitle: formatShape(rows, features.length, classes.length), sections };
}

function getOmissionReasons({ omitted }: Analysis, ...parts: Omission["part"][]): string[] {
  return omitted.filter(({ part }) => parts.includes(part)).map(({ reason }) => reason);
}

function createAccuracySection(analysis: Analysis, brief: boolean): Section {
  const { classes, validation, resubstitution } = analysis;
  const results = validation ? [validation, ...(brief ? [] : [resubstitution])] : [resubstitution];
  return {
    title: "Accuracy",
    paragraphs: getOmissionReasons(analysis, "validation"),
    tables: results.map((result) => tables.createConfusionTable(classes, result)),
    plots: ["confusion", "regions"],
  };
}

function createClassMetricSections(
  { validation, figures: { roc }, groups }: Analysis,
  { classes }: Dimensions,
): Section[] {
  if (!validation) return [];
  const { precision, recall, confusion, balancedAccuracy, auc, logLoss, brier } = validation;
  const head = ["Rows", "Precision", "Recall", ...(roc ? ["AUC"] : [])];
  const classTable = tables.createTable("Each class against the rest", classes, head, (k) => [
    formatNumber(groups[k].count),
    formatPercent(confusion.some((row) => row[k] > 0) ? precision[k] : NaN),
    formatPercent(recall[k]),
    ...(roc ? [formatFixed(roc[k].auc)] : []),
  ]);
  const summaryTable = {
    caption: "All classes",
    head: ["Balanced accuracy", "AUC", "Log loss", "Brier score"],
    nameColumnCount: 0,
    rows: [[formatPercent(balancedAccuracy), ...[auc, logLoss, brier].map(formatFixed)]],
  };
  const paragraph =
    "On held-out rows. Precision is the fraction of a class's predictions that are correct, and recall the fraction of its " +
    "rows that are found. AUC is the chance that one of its rows gets a higher posterior than a row of another class.";
  return [
    {
      title: "Precision, recall and calibration",
      paragraphs: [paragraph],
      tables: [classTable, summaryTable],
      plots: ["roc", "calibration"],
    },
  ];
}

function createAxesSection(analysis: Analysis, { features, axes }: Dimensions): Section {
  const { eigenvalues, explainedVarianceRatio, canonicalCorrelations, coefficients } = analysis;
  const head = ["Eigenvalue", "Proportion", "Cumulative", ...(canonicalCorrelations ? ["Canonical correlation"] : [])];
  return {
    title: "Fisher axes",
    paragraphs: [
      "Each axis is the weighted sum of features that best separates the classes, given the axes before it. " +
        "Standardized coefficients are its weights with each feature in units of its within-class standard deviation.",
      ...getOmissionReasons(analysis, "canonicalCorrelations"),
    ],
    tables: [
      tables.createTable("Eigenvalues", tables.selectAxisDimension(analysis, DISPLAY_LIMITS.classes), head, (axis) => [
        formatFixed(eigenvalues[axis]),
        formatPercent(explainedVarianceRatio[axis]),
        formatPercent(sumValues(explainedVarianceRatio.slice(0, axis + 1))),
        ...(canonicalCorrelations ? [formatFixed(canonicalCorrelations[axis])] : []),
      ]),
      tables.createMatrixTable("Standardized coefficients", [features, axes], formatFixed, coefficients.standardized),
    ],
  };
}

function createTestsSection(analysis: Analysis, { features }: Dimensions): Section {
  const { wilks, boxM, univariate } = analysis;
  const formatChiSquareTest = ({ chiSquare, df, p }: ChiSquareTest): string[] => [
    formatFixed(chiSquare),
    formatNumber(df),
    formatPValue(p),
  ];
  const wilksTable = wilks && {
    caption: "Wilks' lambda: do these axes separate the classes?",
    head: ["Axes", "Lambda", "Chi-square", "df", "p"],
    rows: wilks.map((test, axis) => {
      const axisRange = [...new Set([axis, wilks.length - 1])].map(formatAxisName).join(" to ");
      return [axisRange, formatStatistic(test.lambda), ...formatChiSquareTest(test)];
    }),
  };
  const boxMTable = boxM && {
    caption: "Box's M: do the class covariances differ?",
    head: ["M", "Chi-square", "df", "p"],
    nameColumnCount: 0,
    rows: [[formatFixed(boxM.m), ...formatChiSquareTest(boxM)]],
  };
  const caption = "Each feature alone: do its class means differ?";
  const formatRow = (j: number): string[] => [formatFixed(univariate[j].lambda), ...tables.formatFTest(univariate[j])];
  const univariateTable = tables.createTable(caption, features, ["Lambda", "F", "df", "p"], formatRow);
  const testTables = [wilksTable, boxMTable, univariateTable].filter((table) => table !== undefined);
  return { title: "Tests", paragraphs: getOmissionReasons(analysis, "wilks", "boxM"), tables: testTables };
}

/** Returns the sections that only tabulate matrices of the analysis. */
function createDetailSections(analysis: Analysis, { features, classes, axes }: Dimensions): Section[] {
  const { createTable, createMatrixTable } = tables;
  const { structure, coefficients, groups, centroids, distances, classificationFunctions: functions } = analysis;
  const { raw, constants } = coefficients;
  const createGroupTable = (caption: string, key: "means" | "deviations"): Table =>
    createTable(caption, features, classes.names, (j) =>
      classes.indices.map((k) => formatStatistic(groups[k][key][j])),
    );
  const sizeTable = createTable("Sizes", classes, ["Rows", "Proportion", "Prior"], (k) => [
    formatNumber(groups[k].count),
    formatPercent(groups[k].count / analysis.rows),
    formatFixed(analysis.method.priors[k]),
  ]);
  return [
    {
      title: "Loadings and coefficients",
      paragraphs: [
        "A loading is the within-class correlation between a feature and an axis. " +
          `Raw coefficients convert a row, ${analysis.method.powerTransform ? "after the power transform" : "in its original units"}, to its scores.`,
      ],
      tables: [
        createMatrixTable("Structure matrix (loadings)", [features, axes], formatFixed, structure),
        createMatrixTable("Raw coefficients", [features, axes], formatStatistic, raw, constants),
      ],
      plots: ["loadings"],
    },
    {
      title: "Classes",
      tables: [sizeTable, createGroupTable("Means", "means"), createGroupTable("Standard deviations", "deviations")],
    },
    {
      title: "Centroids",
      tables: [
        createMatrixTable("Mean scores", [classes, axes], formatFixed, centroids),
        createMatrixTable("Squared Mahalanobis distances", [classes, classes], formatFixed, distances),
      ],
    },
    {
      title: "Classification functions",
      paragraphs: functions
        ? ["The predicted class is the one whose function is greatest."]
        : getOmissionReasons(analysis, "classificationFunctions"),
      tables: functions && [
        createMatrixTable("Weights", [features, classes], formatStatistic, functions.weights, functions.constants),
      ],
    },
  ];
}

function createMisclassifiedRowSections({ suspects, validation }: Analysis): Section[] {
  if (!validation) return [];
  const title = "Rows most likely mislabeled";
  if (suspects.length === 0) return [{ title, paragraphs: ["None: every held-out row is classified correctly."] }];
  const table: Table = {
    head: [tables.formatRowHeading(suspects[0]), "Label", "Predicted", "P(predicted)", "P(label)"],
    nameColumnCount: 3,
    rows: suspects.map(({ row, line = row, label, predicted, probability, labelProbability }) =>
      [line, label, predicted, formatFixed(probability), formatPValue(labelProbability)].map(String),
    ),
  };
  return [{ title, paragraphs: ["A model fitted without these rows predicts another class."], tables: [table] }];
}
