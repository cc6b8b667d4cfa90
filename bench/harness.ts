// Times a suite's jobs with the current build and, if there is one, with the reference build in the same rounds.
import type { Library } from "./checkout.ts";
import { assertOutputMatches, type Contender, measureContenders, type OutputTolerance } from "./measure.ts";
import { computePairStatistics, createPairedContender, type PairStatistics, type SamplePair } from "./pairing.ts";

/** A job that any build of the library can run. */
export interface LibraryJob {
  /** Identifies the job, including its shape, in the comparison table. */
  title: string;
  createContender(library: Library): Contender;
  /** The number of library calls in one call of the contender. The comparison is per library call. Default: 1. */
  callCount?: number;
  /** The permitted difference between the outputs of the two builds. Default: DEFAULT_TOLERANCE. */
  outputTolerance?: OutputTolerance;
}

/** One job's times with each build and, if it runs in its own process, each build's peak resident memory. */
export interface Comparison extends PairStatistics {
  title: string;
  currentPeakMegabytes?: number;
  referencePeakMegabytes?: number;
}

/** The results of the current build and the peers. */
export interface Measurement {
  /** Milliseconds per contender call: one element per job, then one per peer contender. */
  times: number[];
  /** The contender of each job. */
  contenders: Contender[];
}

const DEFAULT_TOLERANCE: OutputTolerance = { tolerance: 1e-6 };

async function assertBuildsMatch(job: LibraryJob, current: Contender, reference: Contender): Promise<void> {
  const values = await current.getOutput();
  // A job that defines no output is only timed.
  if (values.length === 0) return;
  try {
    assertOutputMatches(await reference.getOutput(), { values, ...(job.outputTolerance ?? DEFAULT_TOLERANCE) });
  } catch (cause) {
    throw new Error(`The reference build's output differs from the current build's: ${job.title}.`, { cause });
  }
}

/** Runs the jobs of one suite, and accumulates their comparisons with the reference build. */
export class Harness {
  readonly current: Library;
  readonly comparisons: Comparison[] = [];
  private readonly reference?: Library;

  constructor(current: Library, reference?: Library) {
    this.current = current;
    this.reference = reference;
  }

  /**
   * Times `jobs` and `peerContenders` in alternating rounds. With a reference build, also pairs each job with that
   * build, checks its output, and appends to `comparisons`.
   */
  async measureJobs(jobs: readonly LibraryJob[], peerContenders: readonly Contender[] = []): Promise<Measurement> {
    const { current, reference } = this;
    const contenders = jobs.map((job) => job.createContender(current));
    if (!reference) return { times: await measureContenders([...contenders, ...peerContenders]), contenders };

    const referenceContenders = jobs.map((job) => job.createContender(reference));
    const pairedContenders = contenders.map((contender, i) => createPairedContender(contender, referenceContenders[i]));
    const times = await measureContenders([...pairedContenders, ...peerContenders]);
    for (const [i, job] of jobs.entries()) {
      await assertBuildsMatch(job, contenders[i], referenceContenders[i]);
      const { title, callCount = 1 } = job;
      const pairs = pairedContenders[i].pairs.map((pair): SamplePair => [pair[0] / callCount, pair[1] / callCount]);
      this.comparisons.push({
        title,
        ...computePairStatistics(pairs),
        currentPeakMegabytes: contenders[i].getPeakMegabytes?.(),
        referencePeakMegabytes: referenceContenders[i].getPeakMegabytes?.(),
      });
    }
    return { times, contenders };
  }

  /** Times one job without peers, and returns the current build's milliseconds per call. */
  async measureJob(job: LibraryJob): Promise<number> {
    return (await this.measureJobs([job])).times[0];
  }
}

/** Wraps `create` so that it runs once per build, for state that several jobs share. */
export function memoizePerLibrary<Value>(create: (library: Library) => Value): (library: Library) => Value {
  const values = new Map<Library, Value>();
  return (library) => values.getOrInsertComputed(library, create);
}
