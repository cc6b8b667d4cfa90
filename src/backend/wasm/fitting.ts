// The kernels that only fitting and validation use. An app that never imports this module does not carry their code.
import type { Kernels } from "./abi.generated.ts";
import { FITTING_TEXT } from "./binary.generated.ts";
import { addFittingCode } from "./module.ts";
import { createStage, type RunStage, type Stage } from "./operations/stage.ts";
import { discardWorkspaces, withWorkspace, type UploadConstant, type Workspace } from "./workspace.ts";

export type FittingWorkspace = Workspace & { readonly kernels: Kernels };

/** After this, every workspace that is acquired has all kernels. */
export function loadFittingKernels(): void {
  if (addFittingCode(FITTING_TEXT)) discardWorkspaces();
}

export function withFittingWorkspace<T>(task: (workspace: FittingWorkspace, kernels: Kernels) => T): T {
  loadFittingKernels();
  return withWorkspace((workspace, kernels) => task(workspace as FittingWorkspace, kernels as Kernels));
}

/** As `createStage`, for a stage that calls fitting kernels. */
export function createFittingStage(
  inputCount: number,
  outputCount: number,
  scratchLength: number,
  bind: (upload: UploadConstant) => RunStage<Kernels>,
): Stage {
  loadFittingKernels();
  return createStage(inputCount, outputCount, scratchLength, bind as Stage["bind"]);
}
