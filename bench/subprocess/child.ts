// The entry point of a subprocess that runs one JavaScript peer. It never imports the library.
import type { Contender } from "../measure.ts";

const FACTORY_LOADERS = {
  baseline: async () => (await import("../contenders/baseline.ts")).createBaselineContender,
  baselineKernel: async () => (await import("../contenders/baseline.ts")).createBaselineKernelContender,
  mlMatrix: async () => (await import("../contenders/ml-matrix.ts")).createMlMatrixContender,
  deepbox: async () => (await import("../peers/deepbox.ts")).createDeepboxContender,
};

export type FactoryName = keyof typeof FACTORY_LOADERS;
export type FactoryArguments<Name extends FactoryName> = Parameters<
  Awaited<ReturnType<(typeof FACTORY_LOADERS)[Name]>>
>;

/** The `callCount` for `timeCalls`, or a request for the most recent output. */
export type SubprocessRequest = number | "getOutput";

process.once("message", async ([factoryName, args]: [FactoryName, never[]]) => {
  const createContender = (await FACTORY_LOADERS[factoryName]()) as (...args: never[]) => Contender;
  const contender = createContender(...args);
  process.on("message", async (request: SubprocessRequest) => {
    process.send?.(await (request === "getOutput" ? contender.getOutput() : contender.timeCalls(request)));
  });
  process.send?.("ready");
});
