// The state of the Analyze tab. The writable signals hold what the user chose; all else is derived from them.
// A choice is stored with the file or model that it was made for, so it cannot carry over to the next.
import { batch, computed, signal, type ReadonlySignal, type Signal } from "@preact/signals";
import type { Changes } from "discriminant";
import { formatList } from "../format.ts";
import { Job } from "../jobs/job.ts";
import { FILE_FIELDS, getFitFields, parseFields, ROLE_FIELDS, type FieldTexts } from "./fields.ts";
import type { ClassifyRequest } from "./tasks/classify.ts";
import type { Column, FileDescription } from "./tasks/describe.ts";
import type { FitRequest, ModelKind } from "./tasks/fit.ts";
import type { Source } from "./tasks/source.ts";
import { suggestIdColumns, suggestLabelColumn, suggestModelKind } from "./suggestions.ts";

export interface FileChoices {
  file: File;
  readingTexts: FieldTexts;
}

/** Columns are chosen by name, so a choice survives a change of the reading options. An absent choice has a default. */
export interface TrainingChoices extends FileChoices {
  label?: string;
  isSelectedByColumn?: ReadonlyMap<string, boolean>;
  categorical?: string[];
  groups?: string;
  weights?: string;
  kind?: ModelKind;
  fitTexts?: FieldTexts;
}

export interface ScoringChoices extends FileChoices {
  /** `null` if the user chose none. */
  label?: string | null;
  id?: string[];
  /** The inputs of a model without feature names. */
  columns?: string[];
  partial?: boolean;
}

/** A threshold, or the texts of the costs of a false positive and a false negative. */
export type DecisionRule = { threshold: number } | { costTexts: string[] };

export const training = signal<TrainingChoices>();
export const savedModelFile = signal<File>();
export const scoring = signal<ScoringChoices>();
const decision = signal<{ model: Blob; rule: DecisionRule }>();
const selection = signal<{ output: Blob; row: number }>();

export function updateChoices<Choices>(choices: Signal<Choices | undefined>, changes: Partial<Choices>): void {
  choices.value = { ...choices.value!, ...changes };
}

function getSource(choices: FileChoices | undefined): Source | undefined {
  return choices && { file: choices.file, fileOptions: parseFields(FILE_FIELDS, choices.readingTexts) };
}

function findColumn({ columns }: FileDescription, name: string | null | undefined): string | undefined {
  return typeof name === "string" ? columns.find((column) => column.name === name)?.name : undefined;
}

// Step 1: fit a model, or open one.

export const describeTrainingJob = new Job("describeFile", () => getSource(training.value));
export const trainingDescription = computed(() => {
  const { result, preview } = describeTrainingJob.state.value;
  return result ?? preview;
});

// Each of the next values changes only with its own choices, so that an edit elsewhere does not scan the columns of a wide table.

/** Returns the column that has a role, if the file still has it. */
function createRoleSignal(role: "label" | "groups" | "weights"): ReadonlySignal<string | undefined> {
  const name = computed(() => training.value?.[role]);
  return computed(() => trainingDescription.value && findColumn(trainingDescription.value, name.value));
}

const [chosenLabel, groupsName, weightsName] = (["label", "groups", "weights"] as const).map(createRoleSignal);
const labelName = computed(() => chosenLabel.value ?? trainingDescription.value?.suggestedLabel);
const isSelectedByColumn = computed(() => training.value?.isSelectedByColumn);

export const labelColumn = computed(() => {
  const label = labelName.value;
  return trainingDescription.value?.columns.find(({ name }) => name === label);
});

export const nonLabelColumns = computed(() => {
  const label = labelName.value;
  return trainingDescription.value?.columns.filter(({ name }) => name !== label) ?? [];
});

/** The columns that can be features. */
export const candidateColumns = computed(() => {
  const [groups, weights] = [groupsName.value, weightsName.value];
  return nonLabelColumns.value.filter(({ name }) => name !== groups && name !== weights);
});

export const isColumnSelected = computed(() => {
  const choices = isSelectedByColumn.value;
  return ({ name, leftOut }: Column): boolean => choices?.get(name) ?? !leftOut;
});

const selectedColumns = computed(() => candidateColumns.value.filter(isColumnSelected.value));
const selectedNames = computed(() => selectedColumns.value.map(({ name }) => name));
const suggestedKind = computed(() =>
  suggestModelKind(trainingDescription.value?.rowCount, labelColumn.value, selectedColumns.value),
);

/** What the form shows, and exactly what a fit uses. */
export const fitRequest = computed((): FitRequest | undefined => {
  const [choices, label, columns] = [training.value, labelName.value, selectedNames.value];
  if (!choices || label === undefined) return undefined;
  const [groups, weights] = [groupsName.value, weightsName.value].map((name) => (name === label ? undefined : name));
  const categorical = (choices.categorical ?? []).filter((name) => columns.includes(name));
  const kind = choices.kind ?? suggestedKind.value;
  return {
    ...getSource(choices)!,
    roles: {
      label,
      columns,
      categorical,
      groups,
      weights,
      partial: "auto",
      ...parseFields<object>(ROLE_FIELDS, choices.readingTexts),
    },
    kind,
    fitOptions: parseFields(getFitFields(kind), choices.fitTexts ?? {}),
  };
});

export const labelWarning = computed(() => {
  const label = labelColumn.value;
  if (!label?.isMeasurement) return undefined;
  return `The label ${formatList([label.name])} has many distinct numbers, like a measurement. Each becomes a class.`;
});

export const fitJob = new Job("fitModel", () => fitRequest.value, { isManual: true });
export const reportJob = new Job(
  "createReport",
  () => fitJob.result.value && { ...fitRequest.value!, foldCount: fitJob.result.value.heldOut?.foldCount },
  { isManual: true },
);
export const openModelJob = new Job("openModel", () => savedModelFile.value && { file: savedModelFile.value });
export const modelSummary = computed(() => fitJob.result.value?.model ?? openModelJob.result.value);

export function openTrainingFile(file: File): void {
  batch(() => {
    savedModelFile.value = scoring.value = undefined;
    training.value = { file, readingTexts: {} };
  });
}

export function openModelFile(file: File): void {
  batch(() => {
    training.value = undefined;
    savedModelFile.value = file;
  });
}

/** Returns the name of a download, such as "iris-model.json" for the file "iris.csv.gz" and the suffix "model.json". */
export function createDownloadName({ name }: File, suffix: string): string {
  return `${name.replace(/(?:\.\w+)?(?:\.gz)?$/, "")}-${suffix}`;
}

// Step 2: set the decision rule of two classes.

export const decisionRule = computed(() =>
  decision.value?.model === modelSummary.value?.blob ? decision.value?.rule : undefined,
);

/** The rule as settings of the model. It is undefined if a cost is invalid. */
export const decisionChanges = computed((): (Changes & { threshold?: number; costs?: number[][] }) | undefined => {
  const rule = decisionRule.value ?? {};
  if (!("costTexts" in rule)) return rule;
  const costs = (rule.costTexts as string[]).map(Number);
  if (!costs.every((cost) => cost > 0 && cost < Infinity)) return undefined;
  return {
    costs: [
      [0, costs[0]],
      [costs[1], 0],
    ],
  };
});

export const decisionJob = new Job(
  "applyDecision",
  () =>
    decisionRule.value && decisionChanges.value && { model: modelSummary.value!.blob, changes: decisionChanges.value },
  { delayMs: 200 },
);

/** The stored model with its decision rule: the one that is downloaded and that classifies. */
export const modelBlob = computed(() => (decisionRule.value ? decisionJob.result.value : modelSummary.value?.blob));

export function setDecisionRule(rule: DecisionRule | undefined): void {
  decision.value = rule && { model: modelSummary.value!.blob, rule };
}

// Step 3: classify a file.

export const describeScoringJob = new Job("describeFile", () => getSource(scoring.value));

/** What the form of the second file shows. */
export const scoringSettings = computed((): Pick<ClassifyRequest, "label" | "predictOptions"> | undefined => {
  const [choices, description, model] = [scoring.value, describeScoringJob.result.value, modelSummary.value];
  if (!choices || !description || !model) return undefined;
  const filterExistingNames = (names?: string[]): string[] | undefined =>
    names?.filter((name) => findColumn(description, name) !== undefined);
  const columns = model.inputColumns ? undefined : filterExistingNames(choices.columns);
  const inputColumns = model.inputColumns ?? columns ?? [];
  const label =
    choices.label === null
      ? undefined
      : (findColumn(description, choices.label) ??
        suggestLabelColumn(description, inputColumns, model.classes, fitRequest.value?.roles.label));
  const id = filterExistingNames(choices.id) ?? suggestIdColumns(description, inputColumns, label);
  return { label, predictOptions: { id, columns, partial: choices.partial ?? model.isPartial } };
});

export const classifyJob = new Job("classifyFile", () => {
  const [settings, model] = [scoringSettings.value, modelBlob.value];
  const projector = modelSummary.value?.projection?.projector;
  return settings && model && { ...getSource(scoring.value)!, ...settings, model, projector };
});

/** The index of the row that is explained. */
export const selectedRow = computed(() => {
  const isCurrent = selection.value?.output === classifyJob.result.value?.csv;
  return isCurrent ? selection.value?.row : undefined;
});

export const explainJob = new Job("explainRow", () => {
  const row = selectedRow.value;
  if (row === undefined) return undefined;
  const { featureCount } = modelSummary.value!;
  const features = classifyJob.result.value!.rows.features.subarray(row * featureCount, (row + 1) * featureCount);
  const values = Array.from(features, (value) => (Number.isNaN(value) ? null : value));
  return { model: modelBlob.value!, values, columns: scoringSettings.value!.predictOptions.columns };
});

export function selectRow(row: number | undefined): void {
  selection.value = row === undefined ? undefined : { output: classifyJob.result.value!.csv, row };
}
