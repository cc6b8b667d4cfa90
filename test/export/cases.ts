/** The models that every engine must score as the library does. */
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { readDataset } from "../../src/csv/index.ts";
import { Fisher, fromSklearn, LDA, QDA, type Label } from "../../src/index.ts";
import { createModel } from "../../src/model/create-model.ts";
import { Model } from "../../src/model/model.ts";
import { CONFIGURATIONS, TALL_TABLE } from "../support/configurations.ts";
import { expectClose } from "../support/expect.ts";
import { loadFixture } from "../support/fixtures.ts";
import { createRandomTable } from "../support/random.ts";
import { toRowArrays, type Rows } from "../support/tables.ts";

export type InputRecord = Record<string, Label | null>;

export interface ExportCase {
  name: string;
  model: any;
  /** Keyed by input column. */
  records: InputRecord[];
  output?: "labels" | "scores";
}

/** What an engine returns for the records of a case. A label is null where the model abstains. */
export interface CaseResult {
  labels?: (Label | null)[];
  values: Rows;
}

/** Returns rows as records with the default column names. */
export function toRecords(rows: Rows): InputRecord[] {
  return rows.map((row) => Object.fromEntries(row.map((value, j) => [`x${j}`, value])));
}

const mapElements = (rows: Rows, transform: (value: number, column: number, row: number) => number) =>
  rows.map((row, i) => row.map((value, j) => transform(value, j, i)));

/** Adds rows far from every class, and rows whose products underflow. */
function createCase(
  name: string,
  model: any,
  rows: Rows,
  factors = [30, 1e3, -1e8, 1e40, 1e-170, 1e-322, 0],
): ExportCase {
  const extremeRows = factors.flatMap((factor) => mapElements(rows.slice(0, 2), (value) => value * factor));
  return { name, model, records: toRecords([...rows, ...extremeRows]) };
}

function createPenguinCases(): ExportCase[] {
  const text = readFileSync(new URL("../../data/penguins.csv", import.meta.url), "utf8");
  const { X, y, features, categories } = readDataset(text, { label: "species" });
  const [header, ...lines] = text
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  const records = lines
    .filter((cells, i) => i % 7 === 0 && !cells.includes("NA"))
    .map((cells) => cells.map((cell, j) => [header[j], Number.isNaN(Number(cell)) ? cell : Number(cell)]))
    .map((entries) => Object.fromEntries(entries.filter(([name]) => name !== "species")));
  return Object.entries({ LDA, QDA, Fisher }).map(([name, estimator]) => ({
    name: `${name} with categorical columns`,
    model: estimator
      .fit(X, y, { features, shrinkage: 0.1, ...(name === "QDA" && { pooling: 0.2 }) })
      .with({ categories }),
    records,
  }));
}

function createSettingCases(): ExportCase[] {
  const { X, y } = TALL_TABLE;
  const rows = X.slice(0, 40);
  const binaryLabels = y.map((k) => k === 1);
  const multiclassSettings = {
    calibration: { temperature: 2.5, classOffsets: [0.3, -1, 2] },
    "a zero prior": { priors: [0, 0.3, 0.7] },
    costs: {
      costs: [
        [0, 1, 4],
        [9, 0, 1],
        [1, 1e-30, 0],
      ],
    },
    abstention: { abstain: { minProbability: 0.7, maxDistance: 5 } },
    maxDistance: { abstain: { maxDistance: 4 } },
  };
  const binarySettings = {
    "a threshold": { threshold: -1.5, abstain: { minProbability: 0.4 } },
    "two-class costs": {
      costs: [
        [0, 1],
        [7, 0],
      ],
    },
    "inverted costs": {
      costs: [
        [3, 0],
        [0, 1],
      ],
    },
    "costs that always prefer the first class": {
      costs: [
        [0, 1],
        [0, 1],
      ],
    },
    "costs that always prefer the second class": {
      costs: [
        [1, 0],
        [1, 0],
      ],
    },
  };
  return Object.entries({ LDA, QDA }).flatMap(([estimatorName, estimator]) => {
    const createCases = (model: any, settings: object) =>
      Object.entries(settings).map(([name, changes]) =>
        createCase(`${estimatorName} with ${name}`, model.with(changes), rows),
      );
    return [
      ...createCases(
        estimator.fit(
          X,
          y.map((k) => k - 0.5),
        ),
        multiclassSettings,
      ),
      ...createCases(estimator.fit(X, binaryLabels), binarySettings),
    ];
  });
}

function createHardDataCases(): ExportCase[] {
  const { X, y } = TALL_TABLE;
  const tables: Record<string, Rows> = {
    "a large offset": mapElements(X, (value) => value + 1e9),
    "units from 1e-60 to 1e60": mapElements(X, (value, j) => value * 1e30 ** (j - 2)),
    "one distant class": mapElements(X, (value, _, i) => value + (y[i] === 0 ? 1e5 : 0)),
    "constant and dependent columns": X.map((row) => [7, ...row, row[0] + row[1]]),
    "one column": X.map((row) => [row[0]]),
  };
  const estimators = { LDA: [LDA, {}], QDA: [QDA, {}], "diagonal QDA": [QDA, { diagonal: true }] } as const;
  return Object.entries(tables).flatMap(([tableName, table]) =>
    Object.entries(estimators).map(([name, [estimator, options]]) =>
      createCase(`${name} on ${tableName}`, estimator.fit(table, y, options), table.slice(0, 12), [1e3, 1e-322]),
    ),
  );
}

/** The powers include the logarithm on each side, powers next to those, and powers for which the transform is bounded. */
export function addPowerTransform(model: any, lambdas = [0, 2, 1e-9, -1.5, 3.5]) {
  const powerTransform = {
    origin: Float64Array.from(lambdas, (_, j) => j / 10),
    scale: Float64Array.from(lambdas, (_, j) => 1 / (j + 1.3)),
    lambdas: Float64Array.from(lambdas),
  };
  return createModel({ ...Model.getParameters(model), powerTransform });
}

function createPowerTransformCases(): ExportCase[] {
  const { X, y, queries } = TALL_TABLE;
  const factors = [30, -1e8, 1e-170, 1e-322, 0];
  const firstColumn = (rows: Rows) => rows.map(([value]) => [value]);
  return [
    ...Object.entries({ LDA, QDA, Fisher }).map(([name, estimator]) =>
      createCase(`${name} with a power transform`, addPowerTransform(estimator.fit(X, y)), queries, factors),
    ),
    createCase(
      "a power transform of one column",
      addPowerTransform(LDA.fit(firstColumn(X), y), [0.3]),
      firstColumn(queries),
      factors,
    ),
  ];
}

function createFitOptionCases(): ExportCase[] {
  const { X, y, queries } = TALL_TABLE;
  const skewRows = (rows: Rows) => mapElements(rows, (value, j) => (j % 2 ? Math.exp(value) : value));
  const incompleteRows = mapElements(X, (value, j, i) => ((i + j) % 11 ? value : NaN));
  return Object.entries({ LDA, QDA }).flatMap(([name, estimator]) => [
    createCase(`${name} with select`, estimator.fit(X, y, { select: 2 }), queries),
    createCase(`robust ${name}`, estimator.fit(X, y, { robust: true }), queries),
    createCase(
      `${name} fitted on incomplete rows`,
      estimator.fit(incompleteRows, y, { missing: "marginalize" }).with({ missing: null }),
      queries,
    ),
    createCase(
      `${name} with powerTransform and select`,
      estimator.fit(skewRows(X), y, { powerTransform: true, select: 4 }),
      skewRows(queries),
      [30, -1e3],
    ),
  ]);
}

/** Imported pipelines, with records that hold only the model's input columns, in order. */
function createPipelineCases(): ExportCase[] {
  return loadFixture("sklearn-pipelines").cases.map(({ name, exported, queries }: any) => {
    const model = fromSklearn(exported);
    const columns = model.features?.map((feature) => feature.split("=")[0]);
    const selectColumns = (record: InputRecord) =>
      Object.fromEntries(columns!.map((column) => [column, record[column]]));
    return { name: `the pipeline ${name}`, model, records: columns ? queries.map(selectColumns) : toRecords(queries) };
  });
}

function createOtherCases(): ExportCase[] {
  const { X, y, queries } = TALL_TABLE;
  const lda = LDA.fit(X, y);
  const manyClasses = createRandomTable({ rowCount: 700, columnCount: 3, classCount: 140 });
  const wide = createRandomTable({ rowCount: 24, columnCount: 40, classCount: 3, separation: 0.3 });
  const large = createRandomTable({ rowCount: 500, columnCount: 40, classCount: 3, separation: 0.1 });
  const symmetricRows = [[-3], [-2], [-1], [1], [2], [3]];
  const symmetricLabels = ["a", "a", "a", "b", "b", "b"];
  const abstaining = lda.with({ abstain: { minProbability: 0.8 } });
  return [
    createCase("compact LDA", lda.with({ temperature: 2 }).compact(), queries),
    createCase("reduced-rank LDA", lda.with({ components: 1 }), queries),
    { ...createCase("the scores of LDA", lda.with({ missing: "marginalize" }), queries), output: "scores" },
    { ...createCase("labels only", lda, queries), output: "labels" },
    { ...createCase("labels only, with abstention", abstaining, queries), output: "labels" },
    createCase("140 classes", LDA.fit(manyClasses.X, manyClasses.y), manyClasses.queries, [1e3]),
    createCase("tuned wide LDA with maxDistance", LDA.fit(wide.X, wide.y).with({ abstain: { maxDistance: 30 } }), [
      ...wide.X,
      ...wide.queries,
    ]),
    createCase("wide QDA without pooling", QDA.fit(wide.X, wide.y, { shrinkage: 0.5, pooling: 0 }), wide.queries),
    createCase("QDA with 2,460 weights", QDA.fit(large.X, large.y, { shrinkage: 0 }), large.queries),
    createCase(
      "wide QDA with a class of equal rows",
      QDA.fit(
        wide.X.map((row, i) => (wide.y[i] ? row : wide.X[0])),
        wide.y,
        { shrinkage: 0.5, pooling: 0 },
      ),
      wide.queries,
    ),
    createCase(
      "only constant columns",
      QDA.fit(
        X.map(() => [1, 2]),
        y,
      ).with({ abstain: { maxDistance: 1 } }),
      [
        [1, 2],
        [3, 4],
      ],
    ),
    createCase("a tie", LDA.fit(symmetricRows, symmetricLabels), [[0], [1]], []),
    createCase("equal means", LDA.fit([[-1], [1], [-2], [2], [0]], [0, 0, 1, 1, 1]), [[0], [1]], []),
    createCase("an origin of 0", QDA.fit([[-30], [30], [-90], [90], [0]], [0, 0, 1, 1, 1], { shrinkage: 0 }), [
      [3],
      [70],
    ]),
    createCase(
      "labels past 2^32",
      LDA.fit(
        X,
        y.map((k) => (k - 1) * Number.MAX_SAFE_INTEGER),
      ),
      queries,
    ),
  ];
}

/** Models with rules for missing values and unknown levels, and records of which some are invalid under those rules. */
const INVALID_ROW_CASES: ExportCase[] = (["error", "missing", "zeros"] as const).map((unknownLevels) => {
  // The indicators of `group` are not adjacent.
  const features = ["group=b", "first", "second", "group=c", "size=2"];
  const base = { group: "b", first: 0.5, second: -1, size: 2 };
  const changes = {
    group: ["a", "c", "other", null],
    first: [null, NaN, Infinity],
    second: [null],
    size: [1, 3, null],
  };
  const records = Object.entries(changes).flatMap(([name, values]) =>
    values.map((value) => ({ ...base, [name]: value })),
  );
  const model = LDA.fit(TALL_TABLE.X, TALL_TABLE.y, { features }).with({
    categories: { group: ["a", "b", "c"], size: [1, 2] },
    impute: [0.25, -2, null, 0, unknownLevels === "error" ? 1 : null],
    unknownLevels,
    abstain: { invalidRows: true },
  });
  return { name: `impute and unknownLevels: "${unknownLevels}"`, model, records };
});

/** Each column has its own levels and values. Under "zeros", a value that failed to match would get other posteriors. */
const BOOLEAN_LEVEL_CASES: ExportCase[] = (["error", "zeros"] as const).map((unknownLevels) => {
  const texts = ["1", "0", "true", "false", "True", "False", "tRUe", "FALSE"];
  const columns: Record<string, [levels: Label[], values: (Label | null)[]]> = {
    booleanAsNumber: [
      [0, 1],
      [true, false, null],
    ],
    booleanAsText: [
      ["0", "1", "other"],
      [true, false],
    ],
    booleanAsName: [
      ["false", "true", "other"],
      [true, false],
    ],
    booleanWithoutLevel: [
      [1, 2],
      [true, false],
    ],
    textAsNumber: [[0, 1], texts],
    textAsText: [
      ["0", "1", "True"],
      [...texts, "truer"],
    ],
    textAsName: [["False", "True", "other"], texts],
    textAsAmbiguousName: [["0", "true", "TRUE"], texts],
    doubleAsNumber: [
      [0, 1],
      [1, 0, 2, NaN],
    ],
  };
  const mapColumns = <T>(select: (column: (typeof columns)[string]) => T) =>
    Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, select(column)]));
  const features = Object.entries(columns).flatMap(([name, [levels]]) => levels.map((level) => `${name}=${level}`));
  const { X, y } = createRandomTable({ rowCount: 200, columnCount: features.length, classCount: 3, separation: 0.2 });
  const model = LDA.fit(X, y, { features }).with({
    categories: mapColumns(([levels]) => levels),
    unknownLevels,
    abstain: { invalidRows: true },
  });
  const base = mapColumns(([, values]) => values[0]);
  const records = Object.entries(columns).flatMap(([name, [, values]]) =>
    values.map((value) => ({ ...base, [name]: value })),
  );
  return { name: `booleans as levels under unknownLevels: "${unknownLevels}"`, model, records };
});

export const EXPORT_CASES: ExportCase[] = [
  ...CONFIGURATIONS.map(({ name, fit, table }) => createCase(name, fit(), table.queries)),
  ...createPenguinCases(),
  ...createSettingCases(),
  ...createHardDataCases(),
  ...createPowerTransformCases(),
  ...createFitOptionCases(),
  ...createPipelineCases(),
  ...createOtherCases(),
  ...INVALID_ROW_CASES,
  ...BOOLEAN_LEVEL_CASES,
];

export function isProjection({ model, output }: ExportCase): boolean {
  return output === "scores" || model.kind === "fisher";
}

/** Asserts that an engine's result equals the library's. */
export function expectLibraryResult(exportCase: ExportCase, { labels, values }: CaseResult, tolerance = 1e-9): void {
  const { model, records, output } = exportCase;
  const X = model.features ? records : records.map(Object.values);
  if (isProjection(exportCase)) return expectClose(values, toRowArrays(model.transform(X)), tolerance, "scores");
  const expectedLabels = model.decide(X);
  expect(labels).toEqual(expectedLabels);
  const isValid = (_: unknown, i: number) => !model.settings.abstain?.invalidRows || expectedLabels[i] !== null;
  const expected = output === "labels" ? records.map(() => []) : toRowArrays(model.predictProba(X.filter(isValid)));
  expectClose(values.filter(isValid), expected, tolerance, "posteriors");
  expect(values.filter((row, i) => !isValid(row, i) && row.some(Number.isFinite))).toEqual([]);
}
