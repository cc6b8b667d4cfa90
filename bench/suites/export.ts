// The graph of `toONNX` against that of skl2onnx, both in onnxruntime-node.

import { type BenchmarkCase, computeExpectedOutput, createTask, formatCase, selectCases } from "../compare.ts";
import { createShape, formatShape } from "../data.ts";
import { formatRatio, formatTime } from "../format.ts";
import { addOutputCheck, measureContenders } from "../measure.ts";
import { createOnnxContender, isSupportedByOnnx } from "../peers/onnx.ts";
import type { ResultRow, Settings } from "../suite.ts";

const CASES: BenchmarkCase[] = (["doubles", "floats"] as const).flatMap((inputFormat) => [
  { job: "lda-posteriors", shape: createShape(50_000, 64, 10), inputFormat },
  { job: "lda-labels", shape: createShape(50_000, 64, 10), inputFormat },
  { job: "qda-posteriors", shape: createShape(50_000, 64, 10), inputFormat },
  { job: "qda-posteriors", shape: createShape(200_000, 8, 3), inputFormat },
]);

export async function* measureExportedGraphs(settings: Settings): AsyncIterable<ResultRow> {
  if (!settings.usePeerPackages) return;
  const library = settings.harness.current;
  // A reference build need not have this entry point, so it is not part of `Library`.
  const { toONNX } = await import("discriminant/export");
  for (const benchmarkCase of selectCases(CASES, settings)) {
    const task = createTask(benchmarkCase);
    if (!isSupportedByOnnx(task)) continue;
    const { X, y } = task.dataset;
    const model = library.main[task.job.model === "qda" ? "QDA" : "LDA"].fit(X, y, { divisor: "mle", shrinkage: 0 });
    const graph = toONNX(model, {
      dtype: task.inputFormat === "floats" ? "float32" : "float64",
      output: task.job.operation === "predict" ? "labels" : "posteriors",
    });
    const expected = await computeExpectedOutput(library, task);
    const contenders = await Array.fromAsync([graph, await settings.getScikitLearn().exportOnnx(task)], async (bytes) =>
      addOutputCheck(await createOnnxContender("onnxruntime-node", bytes, task), expected),
    );
    const [ms, peerMs] = await measureContenders(contenders);
    yield {
      cells: {
        Job: formatCase(benchmarkCase),
        "n × p, K": formatShape(benchmarkCase.shape),
        toONNX: formatTime(ms),
        skl2onnx: formatTime(peerMs),
        Speedup: formatRatio(peerMs / ms),
      },
    };
  }
}
