/** A program for each entry point that imports it by package name, fits a model or factors a matrix, and prints JSON. */

export interface EntryPoint {
  specifier: string;
  /** The statements of an ES module, which must define `result`. `X` and `y` are in scope. */
  source: string;
  expected: unknown;
}

export const TABLE_SOURCE = `
  const X = [[0], [1], [2], [7], [8], [9]];
  const y = ["low", "low", "low", "high", "high", "high"];`;

export const ENTRY_POINTS: EntryPoint[] = [
  {
    specifier: "discriminant",
    source: `
      import { Fisher, LDA, loadModel, QDA } from "discriminant";
      const labels = [LDA, QDA].map((Estimator) => loadModel(JSON.stringify(Estimator.fit(X, y))).predictOne([8]));
      const result = [...labels, Fisher.fit(X, y).transform(X).cols];
      try { LDA.fit([[NaN], ...X], ["low", ...y]); } catch (error) { result.push(error.name, error.code); }`,
    expected: ["high", "high", 1, "DiscriminantError", "NON_FINITE"],
  },
  {
    specifier: "discriminant/linalg",
    source: `
      import { cholesky, covariance } from "discriminant/linalg";
      const result = [...cholesky(covariance([[0], [3], [6]])).data];`,
    expected: [3],
  },
  {
    specifier: "discriminant/parallel",
    source: `
      import { LDA } from "discriminant";
      import { Pool } from "discriminant/parallel";
      const pool = new Pool({ workers: 1 });
      const result = await pool.predict(await pool.fit(LDA, X, y), [[8]]);
      await pool.fit(LDA, [[NaN], ...X], ["low", ...y]).catch((error) => result.push(error.code));
      pool.close();`,
    expected: ["high", "NON_FINITE"],
  },
  {
    specifier: "discriminant/csv",
    source: `
      import { LDA } from "discriminant";
      import { CsvScorer, readDataset } from "discriminant/csv";
      const dataset = readDataset(["x,label", ...X.map((row, i) => [...row, y[i]])].join("\\n"), { label: "label" });
      const model = LDA.fit(dataset.X, dataset.y, { features: dataset.features });
      const result = CsvScorer.predict(model).run("x\\n8\\n");`,
    expected: "predicted\nhigh\n",
  },
  {
    specifier: "discriminant/files",
    source: `
      import { openFile } from "discriminant/files";
      const result = [];
      for (const name of ["table.zstd.parquet", "table.lz4.feather", "table.xlsx"]) {
        const file = await openFile(new URL(name, ${JSON.stringify(new URL("../fixtures/files/", import.meta.url))}));
        result.push((await file.readDataset({ label: "class" })).rows);
      }`,
    expected: [147, 147, 147],
  },
  {
    specifier: "discriminant/export",
    source: `
      import { LDA } from "discriminant";
      import { toONNX, toSQL } from "discriminant/export";
      const model = LDA.fit(X, y);
      const result = [toSQL(model, { dialect: "sqlite" }).includes("p_high"), new TextDecoder().decode(toONNX(model)).includes("Softmax")];`,
    expected: [true, true],
  },
  {
    specifier: "discriminant/report",
    source: `
      import { analyze, renderHtml, renderText } from "discriminant/report";
      const analysis = analyze(X, y);
      const result = [analysis.classes, renderText(analysis).includes("high"), renderHtml(analysis).includes("<svg")];`,
    expected: [["high", "low"], true, true],
  },
];
