import { createReferenceTile } from "../floor.ts";
import { KERNEL_TASK_FACTORIES, type KernelName } from "../contenders/kernels.ts";
import { formatPercent, formatRatio, formatTime } from "../format.ts";
import type { LibraryJob } from "../harness.ts";
import { addOutputCheck, computeOutput, measureContender, type OutputTolerance } from "../measure.ts";
import { createSubprocessContender } from "../subprocess/parent.ts";
import type { ResultRow, Settings } from "../suite.ts";

interface KernelCase {
  kernel: KernelName;
  columnCount: number;
  rowCount?: number;
}

const CASES: KernelCase[] = [
  { kernel: "Covariance", rowCount: 100_000, columnCount: 16 },
  { kernel: "Covariance", rowCount: 50_000, columnCount: 64 },
  { kernel: "Covariance", rowCount: 10_000, columnCount: 256 },
  { kernel: "Covariance", rowCount: 4_000, columnCount: 784 },
  { kernel: "Cholesky", columnCount: 64 },
  { kernel: "Cholesky", columnCount: 512 },
  { kernel: "Cholesky solve", columnCount: 64 },
  { kernel: "Cholesky solve", columnCount: 512 },
  { kernel: "Generalized eigen", columnCount: 64 },
  { kernel: "Generalized eigen", columnCount: 256 },
];

const OUTPUT_TOLERANCE: OutputTolerance = { tolerance: 1e-9 };

const formatGigaflops = (flopsPerMs: number): string => (flopsPerMs / 1e6).toFixed(1);

/** Compares the GFLOP/s of `discriminant/linalg` with the isolated tile, the baseline and ml-matrix. */
export async function* measureKernels({ harness, shapes, peers }: Settings): AsyncIterable<ResultRow> {
  const { linalg } = harness.current;
  const tile = createReferenceTile();
  const peakFlopsPerMs = tile.flopCount / (await measureContender(tile.contender));
  yield {
    cells: { Kernel: "Isolated tile", Size: "6 × 4", Time: undefined, "GFLOP/s": formatGigaflops(peakFlopsPerMs) },
  };

  const kernelNames = Object.keys(KERNEL_TASK_FACTORIES) as KernelName[];
  const requestedCases: KernelCase[] = shapes.flatMap(({ rowCount, columnCount }) =>
    kernelNames.map((kernel) => ({ kernel, columnCount, rowCount: kernel === "Covariance" ? rowCount : columnCount })),
  );
  for (const kernelCase of requestedCases.length > 0 ? requestedCases : CASES) {
    const { kernel, columnCount, rowCount = columnCount } = kernelCase;
    const sizeText = `${rowCount.toLocaleString("en")} × ${columnCount}`;
    const { operands, flopCount, createContender } = KERNEL_TASK_FACTORIES[kernel](linalg, columnCount, rowCount);
    const job: LibraryJob = {
      title: `${kernel}: ${sizeText}`,
      createContender: (library) => createContender(library.linalg),
      outputTolerance: OUTPUT_TOLERANCE,
    };
    const peerContenders = [tile.contender];
    if (peers.includes("baseline")) {
      const expected = { values: await computeOutput(createContender(linalg)), ...OUTPUT_TOLERANCE };
      for (const factoryName of ["baselineKernel", "mlMatrix"] as const) {
        peerContenders.push(addOutputCheck(await createSubprocessContender(factoryName, [kernel, operands]), expected));
      }
    }
    const [ms, tileMs, baselineMs, mlMatrixMs] = (await harness.measureJobs([job], peerContenders)).times;
    const peakFraction = flopCount / ms / (tile.flopCount / tileMs);
    const cells: ResultRow["cells"] = {
      Kernel: kernel,
      Size: sizeText,
      Time: formatTime(ms),
      "GFLOP/s": formatGigaflops(flopCount / ms),
      "Fraction of peak": formatPercent(peakFraction),
    };
    if (baselineMs) {
      const formatPeerRate = (peerMs: number): string =>
        `${formatGigaflops(flopCount / peerMs)} (${formatRatio(peerMs / ms)})`;
      cells.baseline = formatPeerRate(baselineMs);
      cells["ml-matrix"] = formatPeerRate(mlMatrixMs);
    }
    yield { cells };
  }
}
