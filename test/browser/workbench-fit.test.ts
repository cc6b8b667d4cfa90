// The Analyze tab, from a file to a model.
import { spawnSync } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { beforeEach, describe, expect, test } from "vitest";
import { readDataset } from "../../src/csv/index.ts";
import { crossValidate, loadModel, selectModel } from "../../src/index.ts";
import {
  createCsv,
  downloadArtifact,
  fitModel,
  getButton,
  getCheckbox,
  getNoise,
  getSelect,
  openTab,
  openTable,
  page,
  readMetric,
  readRows,
  readSelection,
  runCommand,
  selectColumn,
  setOption,
  suspendReads,
  WAIT_OPTIONS,
  waitForAlert,
  writeTempFile,
} from "./workbench-support.ts";

const IRIS_PATH = "test/fixtures/tables/iris.csv";
const readModel = async () => JSON.parse((await downloadArtifact("model")).text);
const countOutputs = () => page.locator("#model, #classify, a[download]").count();

// The page's policy would block the script with which `suspendReads` wraps a worker.
beforeEach(({ task }) => openTab("analyze", { bypassCSP: /during the run|while reading/.test(task.name) }));

describe("fitting", () => {
  test("the accuracy, the model and the report are the command's", async () => {
    await openTable(IRIS_PATH);
    for (const kind of ["lda", "qda"]) {
      await fitModel(kind.toUpperCase());
      const args = ["fit", IRIS_PATH, "--label", "class", "--model", kind, "--cv", "10"];
      const { validation } = JSON.parse(runCommand(...args, "--json"));
      expect(await readMetric("Accuracy")).toBe(`${(100 * validation.accuracy).toFixed(1)}%`);
      expect((await readRows("#confusion")).map((row) => row.slice(1).map(Number))).toEqual(validation.confusion);
      expect((await downloadArtifact("model")).text).toBe(runCommand(...args, "--out", "-"));
      await page.locator("#model .chart svg").getByText("versicolor").waitFor();
    }
    await page.getByText("Full report").click();
    const report = page.frameLocator("iframe");
    await report.getByRole("link", { name: "Accuracy", exact: true }).click();
    await report.locator("#accuracy:target").waitFor();
    expect((await downloadArtifact("report")).text).toBe(
      runCommand("report", IRIS_PATH, "--label", "class", "--model", "qda", "--cv", "10", "--out", "-"),
    );
  });

  test("the columns, groups, weights and fit options reach the fit", async () => {
    const path = writeTempFile(
      "options.csv",
      createCsv("a,b,c,code,site,count,class", 90, (i) => [
        ...[0, 1, 2].map((j) => getNoise(i, j) + (i % 2) / 3),
        i % 3,
        `s${i % 9}`,
        1 + (i % 5),
        i % 2 ? "yes" : "no",
      ]),
    );
    await openTable(path);
    await getCheckbox("c").uncheck();
    const options = {
      priors: "0.3, 0.7",
      shrinkage: "0.25",
      divisor: "mle",
      folds: "3",
      seed: "7",
      robust: "true",
      select: "2",
    };
    for (const [name, value] of Object.entries(options)) await setOption("#fit-form", name, value);
    await selectColumn("groups", "site");
    await selectColumn("weights", "count");
    await page.getByText("Reading options").click();
    await selectColumn("categorical", "code");
    await fitModel();
    const flags =
      "--label class --exclude c --groups site --weights count --categorical code --priors 0.3,0.7 --shrinkage 0.25 --divisor mle --cv 3 --seed 7 --robust --select 2";
    const args = ["fit", path, ...flags.split(" ")];
    expect((await downloadArtifact("model")).text).toBe(runCommand(...args, "--out", "-"));
    const { confusion } = JSON.parse(runCommand(...args, "--json")).validation;
    expect((await readRows("#confusion")).map((row) => row.slice(1).map(Number))).toEqual(confusion);

    await setOption("#fit-form", "shrinkage", "lots");
    await getButton("Analyze").click();
    await waitForAlert("Invalid shrinkage");
  });

  test("a small table gets automatic selection, with its candidates and a nested accuracy", async () => {
    const { X, y, features } = readDataset(readFileSync(IRIS_PATH), { label: "class" });
    const { model, candidates } = selectModel(X, y, { features });
    await getButton("iris").click();
    expect(await readMetric("Accuracy")).toBe(
      `${(100 * crossValidate("auto", X, y, { folds: 5 }).accuracy).toFixed(1)}%`,
    );
    expect(await page.getByRole("radio", { name: "Automatic" }).isChecked()).toBe(true);
    expect(loadModel((await downloadArtifact("model")).text).kind).toBe(model.kind);
    await getButton(`Show all ${candidates.length} candidates`).click();
    const rows = await readRows("#candidates");
    expect(rows.map((row) => parseFloat(row[1]))).toEqual(candidates.map(({ logLoss }) => Number(logLoss.toFixed(3))));
    expect(rows.findIndex(([name]) => name.includes("selected"))).toBe(
      candidates.findIndex(({ isSelected }) => isSelected),
    );
  });

  test("a large table gets LDA, and its fit runs on the pool's workers", async () => {
    const header = `${Array.from({ length: 100 }, (_, j) => `x${j}`)},class`;
    const createRow = (i) => [...Array.from({ length: 100 }, (_, j) => getNoise(i, j)), `c${i % 3}`];
    await openTable(writeTempFile("large.csv", createCsv(header, 15_000, createRow)));
    expect(await page.getByRole("radio", { name: "LDA" }).isChecked()).toBe(true);
    let workerCount = 0;
    page.on("worker", () => workerCount++);
    await fitModel("QDA");
    expect(await readMetric("Rows")).toBe("15,000");
    // One worker runs the job, and the others are its pool.
    expect(workerCount - 1).toBeGreaterThanOrEqual(
      Math.min(2, await page.evaluate(() => navigator.hardwareConcurrency)),
    );
    await expect.poll(() => page.workers().length, WAIT_OPTIONS).toBe(0);
  });
});

describe("a result matches the form, or is absent", () => {
  const changes = {
    column: () => page.locator("#column-list input").first().click(),
    kind: () => page.getByRole("radio", { name: "QDA" }).check(),
    label: () => selectColumn("Label", "island"),
    "fit option": () => setOption("#fit-form", "priors", "equal"),
    "reading option": () => setOption("#source", "missing", "2007"),
  };

  test("after the run", async () => {
    await openTable("data/penguins.csv");
    for (const [name, change] of Object.entries(changes)) {
      await fitModel();
      expect(await countOutputs()).toBe(3);
      await change();
      expect(await countOutputs(), name).toBe(0);
    }
  });

  test("during the run, which a change terminates", async () => {
    await openTable("data/penguins.csv");
    await page.getByRole("radio", { name: "LDA" }).check();
    await suspendReads();
    for (const change of Object.values(changes)) {
      const [worker] = await Promise.all([page.waitForEvent("worker"), getButton("Analyze").click()]);
      await page.getByText("Reading the rows").waitFor();
      await Promise.all([worker.waitForEvent("close", WAIT_OPTIONS), change()]);
      expect(await countOutputs()).toBe(0);
    }
  });

  test("undoing a change restores the result", async () => {
    await openTable(IRIS_PATH);
    await fitModel();
    await changes.column();
    await changes.column();
    expect((await readModel()).features).toHaveLength(4);
  });
});

describe("reading", () => {
  test("every format gives the model of the CSV file", async () => {
    const getPath = (name) => `test/fixtures/files/table.${name}`;
    const expected = runCommand("fit", getPath("csv"), "--label", "class", "--out", "-");
    const gzipPath = writeTempFile("table.csv.gz", gzipSync(readFileSync(getPath("csv"))));
    for (const path of [gzipPath, ...["zstd.parquet", "lz4.feather", "arrows", "jsonl", "arff"].map(getPath)]) {
      await openTable(path);
      await fitModel();
      expect((await downloadArtifact("model")).text, path).toBe(expected);
    }
    await page.locator("#training-file").setInputFiles(getPath("xlsx"));
    await waitForAlert("Invalid sheet");
    await page.locator("#source [name=sheet]").fill("Data");
    await fitModel();
    expect((await downloadArtifact("model")).text).toBe(expected);
  });

  test("the form has every reading option of the command", async () => {
    const help = runCommand("fit", "--help").split("Format of DATA")[1].split("\n\n")[0];
    const flags = [...help.matchAll(/^ {2}--(?!no-)([\w-]+)/gm)].map(([, flag]) =>
      flag.replace(/-(.)/, (_, letter) => letter.toUpperCase()),
    );
    await openTable(IRIS_PATH);
    const names = await page
      .locator("#source [name]")
      .evaluateAll((fields) => fields.map((field) => field.getAttribute("name")));
    expect(names.toSorted()).toEqual([...flags, "exactValues", "partial"].toSorted());
  });

  test("an invalid file shows the command's message, and the next file clears it", async () => {
    const path = writeTempFile("invalid.csv", "a,b,class\n1,2,x\n3,4\n5,6,y\n");
    const { stderr } = spawnSync(process.execPath, ["dist/cli.js", "fit", path, "--label", "class"]);
    await page.locator("#training-file").setInputFiles(path);
    expect(stderr.toString()).toContain(await waitForAlert("Line 3"));
    await getButton("wine").click();
    await page.getByText("wine.csv: 178 rows").waitFor();
    expect(await page.getByText("Line 3").count()).toBe(0);
  });

  test("an error that names an option opens the options", async () => {
    const text = "größe,class\n1,aa\n2,aa\n3,Aa\n7,b\n8,b\n9.5,b\n";
    await page.locator("#training-file").setInputFiles(writeTempFile("latin1.csv", Buffer.from(text, "latin1")));
    await waitForAlert("encoding");
    await page.locator("#source [name=encoding]").selectOption("windows-1252");
    expect(await getCheckbox("größe").isChecked()).toBe(true);
    await getButton("Analyze").click();
    await waitForAlert("exactValues");
    await page.locator("#source [name=exactValues]").selectOption("true");
    await fitModel();
    expect(await readMetric("Classes")).toBe("3");
  });

  test("options belong to one file, and changing one keeps the label and the columns", async () => {
    await openTable("data/penguins.csv");
    await selectColumn("Label", "sex");
    await getCheckbox("island").uncheck();
    await setOption("#source", "skip", "0");
    await page.getByText("then press Analyze").waitFor();
    expect(await readSelection("Label")).toBe("sex");
    expect(await getCheckbox("island").isChecked()).toBe(false);

    for (const [name, value] of Object.entries({ decimal: ",", encoding: "utf-16le", skip: "2" }))
      await setOption("#source", name, value);
    await openTable(writeTempFile("next.csv", "x,class\n2.690,a\n2.710,a\n0.5,b\n0.7,b\n"));
    await fitModel();
    expect(await readMetric("Rows")).toBe("4");
    expect((await readModel()).means[0][0]).toBeCloseTo(2.7, 12);
  });

  test("a file that changed on disk is named as the cause", async () => {
    const path = writeTempFile("changing.csv", readFileSync(IRIS_PATH));
    await openTable(path);
    appendFileSync(path, "5,3,1,0.2,setosa\n");
    await getButton("Analyze").click();
    expect(await waitForAlert("changed, moved or deleted")).toContain("changing.csv");
    await page.locator("#training-file").setInputFiles(path);
    await page.getByText("151 rows").waitFor();
  });

  test("Cancel while reading keeps the form and the focus", async () => {
    const path = writeTempFile(
      "long.csv",
      createCsv("a,b,class", 100_000, (i) => [getNoise(i), getNoise(i, 1), `c${i % 2}`]),
    );
    const resumeReads = await suspendReads(2 ** 20);
    await page.locator("#training-file").setInputFiles(path);
    await page.getByText("long.csv: first rows").waitFor();
    await getButton("Cancel").press("Enter");
    await page.getByText("Canceled.").waitFor();
    expect(await readSelection("Label")).toBe("class");
    expect(await page.locator(":focus").innerText()).toBe("Restart");

    await resumeReads();
    await page.keyboard.press("Enter");
    await page.getByText("long.csv: 100,000 rows").waitFor();
    expect(await page.locator("#analyze-status :focus").count()).toBe(1);
  });

  test("a dropped file is opened, and its HTML stays text", async () => {
    const tag = "<img src=x id=tag>";
    const text = createCsv(`${tag},b,class`, 30, (i) => [getNoise(i), (i % 3) + getNoise(i, 1), `${tag}${i % 3}`]);
    const dataTransfer = await page.evaluateHandle(
      ([name, text]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], name));
        return transfer;
      },
      [`${tag}.csv`, text],
    );
    await page.dispatchEvent("h1", "drop", { dataTransfer });
    await fitModel();
    await getButton("Classify the training file").click();
    await getButton("Explain line 2").click();
    for (const selector of ["#explanation", "#predictions", "#confusion", "#column-list"])
      expect(await page.locator(selector).textContent()).toContain(tag);
    expect(await page.locator("#tag").count()).toBe(0);
  });
});

describe("labels and rows", () => {
  test("a coordinate named y is not the label, and a numeric label with many values has a warning", async () => {
    const createRow = (i) => [getNoise(i), i / 7, getNoise(i, 1), getNoise(i, 2), i % 2 ? "left" : "right"];
    await openTable(
      writeTempFile(
        "coordinates.csv",
        createCsv("x,y,z,w,side", 284, (i) => createRow(i % 142)),
      ),
    );
    expect(await readSelection("Label")).toBe("side");
    expect(await page.getByText("like a measurement").count()).toBe(0);
    await selectColumn("Label", "y");
    await page.locator("#fit-form").getByText("like a measurement").waitFor();

    await openTable(
      writeTempFile(
        "outcome.csv",
        createCsv("a,y,color", 40, (i) => [getNoise(i), i % 2, i % 3 ? "red" : "blue"]),
      ),
    );
    expect(await readSelection("Label")).toBe("y");
  });

  test("4,998 of 5,000 is not 100%", async () => {
    const createRow = (i) => [getNoise(i) + 10 * (i % 2), i % 2 || i < 4 ? "b" : "a"];
    await openTable(writeTempFile("almost.csv", createCsv("x,class", 5000, createRow)));
    await fitModel();
    expect(await readMetric("Accuracy")).toBe(">99.9%");
  });

  test("a class without a complete row is kept by default, and named if it is dropped", async () => {
    const createRow = (i) => [getNoise(i) + (i % 2), i < 3 ? "" : getNoise(i, 1), i < 3 ? "rare" : `c${i % 2}`];
    await openTable(writeTempFile("rare.csv", createCsv("a,b,class", 60, createRow)));
    await fitModel();
    expect(await readMetric("Classes")).toBe("3");
    await setOption("#source", "partial", "false");
    await fitModel();
    await page.getByText('No row labeled "rare" was used').waitFor();
  });
});

test("a wide table has a filter, All and None, and one Tab stop for its columns", async () => {
  const names = Array.from({ length: 2308 }, (_, j) => `gene${j}`);
  const createRow = (i) => [...names.map((_, j) => getNoise(i, j) + (i % 2)), `c${i % 2}`];
  await openTable(writeTempFile("wide.csv", createCsv(`${names},class`, 30, createRow)));
  await page.getByText("2,308 of 2,308 selected").waitFor();
  await getButton("None").press("Enter");
  await page.keyboard.press("Tab");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Space");
  await page.keyboard.press("Tab");
  expect(await page.locator(":focus").getAttribute("type")).toBe("radio");
  expect(await page.getByRole("checkbox").count()).toBeLessThanOrEqual(30);
  await getCheckbox("gene29").scrollIntoViewIfNeeded();
  await getCheckbox("gene50").waitFor();

  await page.getByLabel("Filter the columns").fill("GENE230");
  await getButton("All").click();
  await fitModel();
  expect((await readModel()).features).toEqual(["gene1", ...names.filter((name) => name.startsWith("gene230"))]);

  await page.getByLabel("Find a column for Label").fill("gene1234");
  expect(await getSelect("Label").locator("option").allInnerTexts()).toEqual(["gene1234", "class"]);
});
