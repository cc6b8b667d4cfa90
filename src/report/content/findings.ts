import { formatNumber, formatValue } from "../../errors/format.ts";
import { sumValues } from "../../data/matrix.ts";
import type { Analysis, Method, Validation } from "../analysis.ts";
import { BOX_M_SIGNIFICANCE_LEVEL, describeLeak, listAdvice } from "./advice.ts";
import { formatFixed, formatPercent, formatPValue, formatStatistic } from "./format.ts";

const SIGNIFICANCE_LEVEL = 0.05;
const MIN_LOADING = 0.2;

/** Returns the main results of an analysis as sentences, and then what to try next. */
export function findings(analysis: Analysis): string[] {
  return [...listResults(analysis), ...listAdvice(analysis)];
}

export function listResults(analysis: Analysis): string[] {
  const describers = [
    describeAccuracy,
    describeLeak,
    describeConfusion,
    describeSeparation,
    describeFirstAxis,
    describeCovariances,
  ];
  return describers.flatMap((describe) => describe(analysis) ?? []);
}

/** Returns "leave-one-out" or "10-fold cross-validation". */
export function formatValidationMethod({ method, folds, isNested }: Validation): string {
  return method === "leave-one-out" ? method : `${isNested ? "nested " : ""}${folds}-fold ${method}`;
}

/** Describes the held-out accuracy, its interval and the majority-class baseline. */
export function describeValidation(validation: Validation): string[] {
  const classCounts = validation.confusion.map(sumValues);
  const [lower, upper] = validation.accuracyInterval;
  const { baselineAccuracy } = validation;
  const correctCount = sumValues(validation.confusion.map((row, k) => row[k]));
  return [
    `The model classifies ${formatPercent(validation.accuracy)} of held-out rows correctly.`,
    `That is ${formatNumber(correctCount)} of ${formatNumber(sumValues(classCounts))}, by ${formatValidationMethod(validation)}, ` +
      `with an approximate 95% interval of ${formatPercent(lower)} to ${formatPercent(upper)}. ` +
      `Always predicting the largest class would score ${formatPercent(baselineAccuracy)}` +
      `${lower > baselineAccuracy ? "" : ", so the model is not clearly more accurate than that"}.`,
  ];
}

/** Describes the model, divisor, priors, shrinkage and calibration of a fit. */
export function describeMethod(method: Method, classes: readonly unknown[]): string {
  const { model, divisor, priors, pooling, target, diagonal, temperature = 1, classOffsets } = method;
  const { degreesOfFreedom, powerTransform, select, components, missing, isSelected } = method;
  const kind = model === "lda" ? "Linear" : "Quadratic";
  const divisors = divisor === "mle" ? ["n", "each class's n"] : ["n − K", "each class's n − 1"];
  const shrinkages = [method.shrinkage].flat();
  const priorsText =
    priors.length > 12
      ? formatRange(priors, formatFixed)
      : priors.map((prior, k) => `${formatFixed(prior)} for ${formatValue(classes[k])}`).join(", ");
  return [
    `${diagonal ? `Diagonal ${kind.toLowerCase()}` : kind} discriminant analysis (${model.toUpperCase()})${isSelected ? ", chosen by cross-validation" : ""}.`,
    `Divisor: ${divisor} (${divisors[model === "lda" ? 0 : 1]}).`,
    `Priors: ${priors.every((prior) => Math.abs(prior - priors[0]) < 1e-12) ? "equal" : priorsText}.`,
    `Shrinkage: ${shrinkages.some(Boolean) ? `${formatRange(shrinkages, formatStatistic)}, with the ${target} target` : "none"}.`,
    ...(pooling > 0 ? [`Pooling: ${formatStatistic(pooling)}.`] : []),
    ...(temperature !== 1 ? [`Temperature: ${formatStatistic(temperature)}.`] : []),
    ...(classOffsets ? [`Class offsets: ${formatRange(classOffsets, formatStatistic)}.`] : []),
    ...(degreesOfFreedom ? [`Robust: multivariate t with ${formatNumber(degreesOfFreedom)} degrees of freedom.`] : []),
    ...(powerTransform ? ["Power transform: Yeo-Johnson."] : []),
    ...(select ? [`Selected features: ${formatNumber(select)}.`] : []),
    ...(components ? [`Axes that classify: ${components}.`] : []),
    ...(missing ? ["Missing values: marginalized."] : []),
  ].join(" ");
}

function formatRange(values: number[], format: (value: number) => string): string {
  return [...new Set([Math.min(...values), Math.max(...values)])].map(format).join(" to ");
}

function formatTest(name: string, statistic: number, p: number): string {
  return `${name} ${formatStatistic(statistic)}, p = ${formatPValue(p)}`.replace("= <", "< ");
}

function describeAccuracy({ validation, resubstitution, stepwise, columnSelection }: Analysis): string | string[] {
  const clause = `The model classifies ${formatPercent(resubstitution.accuracy)} of its training rows correctly`;
  if (!validation) return `${clause}, which overstates its accuracy on new rows.`;
  const isOverfitted = resubstitution.accuracy - validation.accuracy > 0.05;
  return [
    ...describeValidation(validation),
    ...(validation.isNested || stepwise || columnSelection
      ? [`${validation.isNested ? "Model" : "Feature"} selection was repeated inside each fold.`]
      : []),
    ...(isOverfitted ? [`${clause}, so the plots of those rows overstate the separation.`] : []),
  ];
}

function describeConfusion({ validation, classes }: Analysis): string | undefined {
  let largest = { count: 0, actual: 0, predicted: 0 };
  validation?.confusion.forEach((row, actual) =>
    row.forEach((count, predicted) => {
      if (actual !== predicted && count > largest.count) largest = { count, actual, predicted };
    }),
  );
  const { count, actual, predicted } = largest;
  if (count === 0) return undefined;
  const frequency = count === 1 ? "once" : `${formatNumber(count)} times`;
  return `The most frequent error is ${formatValue(classes[actual])} predicted as ${formatValue(classes[predicted])} (${frequency}).`;
}

function describeSeparation({ wilks, stepwise, columnSelection }: Analysis): string | undefined {
  if (!wilks) return undefined;
  const test = formatTest("Wilks' lambda", wilks[0].lambda, wilks[0].p);
  if (stepwise || columnSelection)
    return `The selected features give ${test}. That p is too small, because they were selected for it.`;
  if (wilks[0].p >= SIGNIFICANCE_LEVEL) return `The class means differ by no more than chance (${test}).`;
  const significantCount = wilks.findIndex(({ p }) => p >= SIGNIFICANCE_LEVEL);
  const allAxes = wilks.length === 2 ? "Both axes are" : `All ${wilks.length} axes are`;
  const firstAxes = `The first ${significantCount === 1 ? "axis is" : `${significantCount} axes are`}`;
  const axes = wilks.length > 1 ? ` ${significantCount < 0 ? allAxes : firstAxes} significant at the 5% level.` : "";
  return `The class means differ by more than chance (${test}).${axes}`;
}

function describeFirstAxis({ explainedVarianceRatio, eigenvalues, structure, features }: Analysis): string | undefined {
  if (!(eigenvalues[0] > 0)) return undefined;
  const loadings = features
    .map((name, j) => ({ name, r: structure[j][0] }))
    .filter(({ r }) => Math.abs(r) >= MIN_LOADING)
    .sort((a, b) => Math.abs(b.r) - Math.abs(a.r))
    .slice(0, 3)
    .map(({ name, r }) => `${name} (r = ${r.toFixed(2)})`);
  const percentage = formatPercent(explainedVarianceRatio[0]);
  const subject = eigenvalues.length > 1 ? `The first axis explains ${percentage} of the separation. It` : "The axis";
  if (loadings.length === 0) return `${subject} correlates strongly with no single feature.`;
  return `${subject} correlates most with ${new Intl.ListFormat("en-US").format(loadings)}.`;
}

function describeCovariances({ boxM, method }: Analysis): string | undefined {
  if (!boxM) return undefined;
  const test = formatTest("Box's M", boxM.m, boxM.p);
  if (boxM.p >= BOX_M_SIGNIFICANCE_LEVEL) return `There is no strong sign that the class covariances differ (${test}).`;
  return `The class covariances differ (${test}).${method.model === "qda" ? " QDA allows for that." : ""}`;
}
