import type { Label } from "../data/types.ts";
import { FisherModel } from "./fisher.ts";
import { LinearModel } from "./lda.ts";
import type { ModelParameters } from "./parameters.ts";
import { QuadraticModel } from "./qda.ts";

/** A model of any kind. Narrow it by `kind`. */
export type AnyModel<L extends Label = Label> = LinearModel<L> | QuadraticModel<L> | FisherModel<L>;

export function createModel<L extends Label>(parameters: ModelParameters<L>): AnyModel<L> {
  return new { lda: LinearModel, qda: QuadraticModel, fisher: FisherModel }[parameters.kind](parameters);
}
