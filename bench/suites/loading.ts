import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { toONNX } from "discriminant/export";
import { importLibrary, PROJECT_DIRECTORY } from "../checkout.ts";
import { createShape, generateDataset } from "../data.ts";
import { formatRatio, formatTime } from "../format.ts";
import type { Settings, ResultRow } from "../suite.ts";

const MODEL_PATH = "build/bench/stored-model";
const PROCESS_COUNT = 9;
const TIMING_SCRIPT = `
const { loadModel } = await import(process.argv[1]);
const bytes = process.getBuiltinModule("fs").readFileSync("${MODEL_PATH}");
const startTime = performance.now();
const model = loadModel(bytes);
const loadMs = performance.now() - startTime;
model.predictTopKOne(new Float32Array(Number(process.argv[2])), 5);
console.log(JSON.stringify([loadMs, performance.now() - startTime]));`;

/** Returns the median times to load the file, and to the first result, over new processes. */
function timeLoading(mainUrl: string, columnCount: number): number[] {
  const args = ["--input-type=module", "--eval", TIMING_SCRIPT, mainUrl, String(columnCount)];
  const runs = Array.from({ length: PROCESS_COUNT }, (): number[] =>
    JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" })),
  );
  return [0, 1].map((index) => runs.map((times) => times[index]).sort((a, b) => a - b)[PROCESS_COUNT >> 1]);
}

/** Measures the size of each stored form of an LDA, and its first load in a new process. */
export async function* measureLoading({ shapes }: Settings): AsyncIterable<ResultRow> {
  const { main, mainUrl } = await importLibrary(PROJECT_DIRECTORY);
  mkdirSync("build/bench", { recursive: true });
  for (const shape of shapes.length > 0 ? shapes : [createShape(10_000, 768, 1000), createShape(10_000, 784, 10)]) {
    const { X, y } = generateDataset(shape);
    const model = main.LDA.fit(X, y);
    const onnxByteLength = toONNX(model).length;
    const forms = {
      JSON: Buffer.from(JSON.stringify(model)),
      binary: model.toBytes(),
      "compact, binary": model.compact().toBytes(),
    };
    for (const [form, bytes] of Object.entries(forms)) {
      writeFileSync(MODEL_PATH, bytes);
      const [loadMs, firstResultMs] = timeLoading(mainUrl, shape.columnCount);
      const ratio = bytes.length / onnxByteLength;
      yield {
        cells: {
          "p, K": `${shape.columnCount}, ${shape.classCount}`,
          Form: form,
          Bytes: bytes.length.toLocaleString("en"),
          "Size over `toONNX`": formatRatio(ratio),
          Load: formatTime(loadMs),
          "Load and score one row": formatTime(firstResultMs),
        },
      };
    }
  }
}
