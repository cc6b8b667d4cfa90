// Runs a model selection on a pool. Each worker holds the sample and evaluates whole families; the refit is a pool's fit.
import { Copier } from "../backend/workers/copier.ts";
import type { Job } from "../backend/workers/job.ts";
import type { Label } from "../data/types.ts";
import type { ModelParameters } from "../model/parameters.ts";
import { searchFamilies, type FamilyResult } from "../selection/families.ts";
import { selectCandidate, createSearch, type Candidate, type SelectionArguments } from "../selection/select-model.ts";
import { fitOnPool } from "./pool-fit.ts";
import type { WorkerTasks } from "./worker-tasks.ts";

/** The progress at the start of each stage of the search, and of the refit. */
const STAGE_STARTS = [0, 0.55, 0.85];

export async function selectOnPool<L extends Label>(
  job: Job<WorkerTasks>,
  selection: SelectionArguments<L>,
): Promise<[ModelParameters<L>, Candidate[]]> {
  const [{ sample, ...input }, space] = createSearch(selection);
  const copier = new Copier(job);
  const rethrowError = (error: unknown): Promise<never> => copier.rethrowWorkerError(error, selection.dataset.table);
  const search = searchFamilies(space);
  const stateKey = {};
  let step = search.next([]);
  for (let stage = 0; !step.done; stage++) {
    const families = step.value;
    const results: (FamilyResult | undefined)[] = [];
    let completedCount = 0;
    await job.distributeTasks({
      taskCount: families.length,
      async prepareWorker(worker) {
        if (worker.stateKey === stateKey) return;
        worker.stateKey = stateKey;
        await worker.call("loadSearch", structuredClone(input), await copier.copyDataset(sample)).catch(rethrowError);
      },
      prepareInput: (task) => families[task],
      async runTask(worker, family, task) {
        results[task] = await worker.call("evaluateFamily", family);
        const [start, end] = STAGE_STARTS.slice(stage);
        job.reportProgress(start + ((end - start) * ++completedCount) / families.length);
      },
    });
    step = search.next(results);
  }
  const { fit, candidates, calibrate } = selectCandidate(selection, step.value);
  return [calibrate(await fitOnPool(job, fit)), candidates];
}
