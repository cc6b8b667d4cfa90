// The Analyze tab, from a model to predictions.
import { readFileSync } from "node:fs";
import { beforeEach, describe, expect, test } from "vitest";
import { readDataset } from "../../src/csv/index.ts";
import { crossValidate, Fisher, LDA, loadModel } from "../../src/index.ts";
import {
  createCsv,
  downloadArtifact,
  fitModel,
  getButton,
  getCheckbox,
  getNoise,
  openTab,
  openTable,
  page,
  readMetric,
  readRows,
  readSelection,
  runCommand,
  selectColumn,
  setOption,
  WAIT_OPTIONS,
  waitForAlert,
  writeTempFile,
} from "./workbench-support.ts";

const IRIS_PATH = "test/fixtures/tables/iris.csv";
const SONAR_PATH = "test/fixtures/tables/sonar.csv";
const [irisHeader, ...irisLines] = readFileSync(IRIS_PATH, "utf8").trim().split("\n");
const classifyFile = (path: string) => page.locator("#scoring-file").setInputFiles(path);
const openModel = (model) =>
  page.locator("#model-file").setInputFiles(writeTempFile("model.json", JSON.stringify(model)));
const readPredictions = async () => (await downloadArtifact("predictions")).text;

beforeEach(() => openTab("analyze"));

describe("a second file", () => {
  test("gets the command's predictions, with its ids, its accuracy, explanations and points", async () => {
    await openTable(IRIS_PATH);
    await fitModel();
    const model = await downloadArtifact("model");
    const path = writeTempFile(
      "new.csv",
      createCsv(`plant_id,${irisHeader}`, 150, (i) => [`é${i}`, irisLines[i]]),
    );
    await classifyFile(path);
    expect(await readPredictions()).toBe(runCommand("predict", model.path, path, "--proba", "--id", "plant_id"));
    // MASS::lda misclassifies rows 71, 84 and 134 of its training data, with these posteriors.
    expect(await readMetric("Accuracy", "#classify")).toBe("98.0%");
    await getCheckbox("Misclassified only").check();
    expect(await readRows("#predictions")).toEqual([
      ["72", "é70", "virginica", "versicolor ✗", "<0.1%", "25.3%", "74.7%"],
      ["85", "é83", "virginica", "versicolor ✗", "<0.1%", "14.3%", "85.7%"],
      ["135", "é133", "versicolor", "virginica ✗", "<0.1%", "72.9%", "27.1%"],
    ]);

    await getButton("Explain line 135").click();
    const terms = await readRows("#explanation tbody");
    expect(
      terms
        .slice(0, 4)
        .map(([, value]) => value)
        .toSorted(),
    ).toEqual(irisLines[133].split(",").slice(0, 4).toSorted());
    expect(terms.reduce((sum, row) => sum + Number(row[2]), 0)).toBeCloseTo(Math.log(0.7294 / 0.2706), 1);
    await page.locator("#classify .selected-row circle").waitFor();
    // The same rows are at the same positions as in the training plot.
    const readPaths = (name) =>
      page
        .locator(`#classify .${name} path`)
        .evaluateAll((paths) => paths.flatMap((path) => path.getAttribute("d")!.match(/M[^m]+/g)).sort());
    expect(await readPaths("new-rows")).toHaveLength(150);
    expect(await readPaths("new-rows")).toEqual(await readPaths("base-rows"));

    await getCheckbox("Misclassified only").uncheck();
    await page.getByRole("spinbutton", { name: "Page" }).fill("14");
    await getButton("Next").click();
    expect((await readRows("#predictions")).at(-1)!.slice(0, 2)).toEqual(["151", "é149"]);
    await getButton("Remove plant_id").click();
    expect(await readPredictions()).toBe(runCommand("predict", model.path, path, "--proba"));
  });

  test("has its own format and reading options, and notes for skipped, incomplete and unknown rows", async () => {
    await openTable(
      writeTempFile(
        "train.csv",
        createCsv("a,b,class", 40, (i) => [getNoise(i) + 5 * (i % 2), getNoise(i, 1), i % 2]),
      ),
    );
    await fitModel("QDA");
    const model = await downloadArtifact("model");
    const path = writeTempFile("new.txt", "b;a;class\n0,5;0,4;0,0\n;;\nlost;5,5;1\n0,5;5,4;7\n0,5;5,6;NA\n");
    await classifyFile(path);
    await waitForAlert('"lost"');
    await setOption("#classify", "missing", "lost");
    const args = ["predict", model.path, path, "--proba", "--missing", "lost"];
    expect(await readPredictions()).toBe(runCommand(...args));
    expect((await readRows("#predictions")).map((row) => row.slice(0, 3))).toEqual([
      ["2", "0", "0"],
      ["4", "missing cells", "1"],
      ["5", "1", "7 ✗"],
      ["6", "1", ""],
    ]);
    expect(await readMetric("Accuracy", "#classify")).toBe("50.0%");
    expect(await page.locator("#classify .notes").innerText()).toMatch(/missing in 1 row.*empty line.*"7"/s);

    await page.getByLabel("Classify incomplete rows").check();
    expect(await readPredictions()).toBe(runCommand(...args, "--partial"));
    await getButton("Explain line 4").click();
    expect((await readRows("#explanation tbody")).map(([feature]) => feature)).toEqual(["a", "Priors and constants"]);

    await classifyFile(IRIS_PATH);
    await waitForAlert('no column "a"');
    expect(await page.locator("#classify [name=missing]").inputValue()).toBe("");
    expect(await page.locator("#predictions").count()).toBe(0);
  });

  test("a level that occurs only in a dropped row does not abort the training file's predictions", async () => {
    const createRow = (i) => [
      i === 5 ? "" : getNoise(i) + (i % 2),
      i === 5 ? "green" : i % 3 ? "red" : "blue",
      `c${i % 2}`,
    ];
    await openTable(writeTempFile("level.csv", createCsv("a,color,class", 40, createRow)));
    await fitModel();
    await getButton("Classify the training file").click();
    expect(await readMetric("Rows classified")).toBe("39 of 40");
  });
});

describe("a saved model", () => {
  const { X, y, features } = readDataset(readFileSync(IRIS_PATH), { label: "class" });

  test("classifies a Parquet file as the command does, and finds its labels", async () => {
    const [modelPath, dataPath] = [writeTempFile("saved.json", ""), "test/fixtures/files/table.snappy.parquet"];
    runCommand("fit", "test/fixtures/files/table.csv", "--label", "class", "--out", modelPath);
    // The table's drop zone recognizes a model too.
    await page.locator("#training-file").setInputFiles(modelPath);
    await classifyFile(dataPath);
    expect(await readPredictions()).toBe(runCommand("predict", modelPath, dataPath, "--proba"));
    expect(await readSelection("True classes")).toBe("class");
    await page.locator("#classify .new-rows path").first().waitFor();
  });

  test("without feature names, takes its columns in order", async () => {
    await openModel(LDA.fit(X, y));
    await classifyFile(IRIS_PATH);
    await waitForAlert("Invalid columns");
    for (const name of features) await selectColumn("columns: the model's inputs, in order", name);
    expect(await readMetric("Accuracy", "#classify")).toBe("98.0%");
  });

  test("with a power transform, explains and plots the rows", async () => {
    const model = LDA.fit(X, y, { features, powerTransform: true });
    await openModel(model);
    await classifyFile(IRIS_PATH);
    await getButton("Explain line 2").click();
    await page.getByText(`are ${model.explain(X.data.subarray(0, 4)).logOdds.toFixed(2)}`).waitFor();
    await page.locator("#classify .new-rows path").first().waitFor();
  });

  test("that is damaged, or does not classify, is refused", async () => {
    await openModel({ ...LDA.fit(X, y).toJSON(), priors: [1] });
    await waitForAlert("model");
    await openModel(Fisher.fit(X, y));
    await waitForAlert('"fisher"');
    expect(await page.locator("#classify").count()).toBe(0);
  });
});

test("the threshold and the costs change the confusion table, the saved model and the predictions", async () => {
  const { X, y } = readDataset(readFileSync(SONAR_PATH), { label: "class" });
  const readConfusion = async () => (await readRows("#confusion")).map((row) => row.slice(1).map(Number));
  const readSettings = async () => loadModel((await downloadArtifact("model")).text).settings;
  async function expectRule(settings) {
    await expect.poll(readConfusion, WAIT_OPTIONS).toEqual(crossValidate(LDA, X, y, settings).confusion);
    expect(await readSettings()).toEqual(settings);
    const { path } = await downloadArtifact("model");
    expect(await readPredictions()).toBe(runCommand("predict", path, SONAR_PATH, "--proba"));
  }
  await openTable(SONAR_PATH);
  await fitModel();
  await getButton("Classify the training file").click();

  await page.getByRole("slider", { name: "Threshold" }).fill("2.5");
  await expectRule({ threshold: 2.5 });
  await page.getByLabel("Cost of a false positive").fill("2");
  await page.getByLabel("Cost of a false negative").fill("9");
  await expectRule({
    costs: [
      [0, 2],
      [9, 0],
    ],
  });

  await page.getByLabel("Cost of a false negative").fill("-1");
  await waitForAlert("Invalid costs");
  expect(await page.getByRole("link", { name: "Download the model" }).isDisabled()).toBe(true);

  await page.locator("#roc").click({ position: { x: 55, y: 200 } });
  expect(parseFloat(await readMetric("Specificity"))).toBeGreaterThan(90);
  await expectRule({ threshold: (await readSettings()).threshold });
  await getButton("Reset the rule").click();
  await expectRule({});

  await page.getByRole("slider", { name: "Threshold" }).fill("1");
  await fitModel("QDA");
  expect(await readSettings()).not.toHaveProperty("threshold");
});
