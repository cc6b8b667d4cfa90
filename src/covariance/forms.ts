import type { CovarianceOperations, Covariances } from "./covariances.ts";
import { createDenseForm } from "./dense/form.ts";
import { createDiagonalForm } from "./diagonal/form.ts";
import { createRowSpaceForm } from "./row-space/form.ts";

export function getForm(covariances: Covariances): CovarianceOperations {
  if (covariances.form === "dense") return createDenseForm(covariances);
  return covariances.form === "diagonal" ? createDiagonalForm(covariances) : createRowSpaceForm(covariances);
}
