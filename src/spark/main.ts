// The script that integrations/spark runs, on the driver and in each task: `node spark.mjs COMMAND`.
import { enableWideVectors } from "../cli/wide-vectors.ts";
import { readChoice } from "../data/options.ts";
import { DiscriminantError } from "../errors/error.ts";
import { fitModel } from "./fit.ts";
import { writeError } from "./frames.ts";
import { mergeOutputs, runPartition } from "./pass.ts";
import { scoreBatches } from "./predict.ts";

const COMMANDS = { fit: fitModel, pass: runPartition, merge: mergeOutputs, predict: scoreBatches };

const command = readChoice("command", process.argv[2] ?? "", Object.keys(COMMANDS) as (keyof typeof COMMANDS)[])!;
enableWideVectors(Infinity);
try {
  COMMANDS[command]();
} catch (error) {
  // Any other error ends the process with a failure, so that Spark retries the task.
  if (!(error instanceof DiscriminantError)) throw error;
  writeError(error);
}
