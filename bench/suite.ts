import type { Layout, Shape } from "./data.ts";
import type { Harness } from "./harness.ts";
import type { InputFormat, JobName } from "./job.ts";
import type { ScikitLearnProcess } from "./peers/scikit-learn.ts";

/** The other implementations, by their name on the command line. */
export const PEERS = ["baseline", "scikit-learn", "onnxruntime-node", "onnxruntime-web", "deepbox"] as const;
export type Peer = (typeof PEERS)[number];

/** The options that every suite receives. */
export interface Settings {
  /** Times the library. A suite never imports the library itself. */
  harness: Harness;
  peers: Peer[];
  /** Whether `--peers` was given, which permits the packages in bench/peers. */
  usePeerPackages: boolean;
  /** If not empty, only these jobs run. */
  jobs: JobName[];
  /** If not empty, these replace the suite's default shapes. */
  shapes: Shape[];
  layout?: Layout;
  inputFormat?: InputFormat;
  /** Returns the suite's Python process, starting it on the first call. */
  getScikitLearn(): ScikitLearnProcess;
}

/** One bar of a chart. `ratio` is the peer's time divided by the library's. */
export interface Speedup {
  job: string;
  peer: string;
  ratio: number;
}

/** One row of a results table. `cells` is keyed by column heading and may omit empty cells. */
export interface ResultRow {
  cells: Record<string, string | undefined>;
  speedups?: Speedup[];
}

/** Measures a group of related jobs and yields one row per job. */
export type Suite = (settings: Settings) => AsyncIterable<ResultRow>;
