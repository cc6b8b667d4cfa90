// The settings of `with`, applied to the model of each fold.
import type { Dataset } from "../data/dataset.ts";
import { findClassIndices } from "../data/labels.ts";
import type { Label } from "../data/types.ts";
import { createGaussians } from "../model/gaussians.ts";
import { KINDS, type Kind } from "../model/kinds.ts";
import { createUnfittedParameters, type ModelParameters, type ModelSettings } from "../model/parameters.ts";
import { applyChanges } from "../model/settings.ts";

const SETTING_NAMES = ["threshold", "costs", "components", "temperature", "classOffsets"] as const;

export type FoldSettingName = (typeof SETTING_NAMES)[number];

/** Checked settings for all classes of the dataset. A key whose value is undefined removes the fit's setting. */
export type FoldSettings = Pick<ModelSettings, FoldSettingName>;

export function getFoldSettingNames(kind: Kind): FoldSettingName[] {
  return SETTING_NAMES.filter((name) => KINDS[kind].settings.includes(name));
}

/** Checks the settings as `with` would on a model of the whole dataset. */
export function readFoldSettings(
  kind: Kind,
  { table, classes }: Dataset,
  options: Record<string, unknown>,
): FoldSettings {
  const names = SETTING_NAMES.filter((name) => options[name] !== undefined);
  if (names.length === 0) return {};
  const parameters = createUnfittedParameters({
    kind,
    classes,
    features: undefined,
    gaussians: createGaussians(new Float64Array(classes.length * table.columnCount), table.columnCount, {}),
    priors: new Float64Array(classes.length),
    divisor: "unbiased",
  });
  const { settings } = applyChanges(parameters, Object.fromEntries(names.map((name) => [name, options[name]])));
  return Object.fromEntries(names.map((name) => [name, settings[name]]));
}

export function hasDecisionRule({ threshold, costs }: FoldSettings): boolean {
  return threshold !== undefined || costs !== undefined;
}

/** Returns a fold's parameters with `settings`, restricted to the classes that the fold has out of `allClasses`. */
export function applyFoldSettings(
  parameters: ModelParameters,
  settings: FoldSettings,
  allClasses: readonly Label[],
): ModelParameters {
  const { costs, classOffsets, components } = settings;
  const classIndices = findClassIndices(allClasses, parameters.classes);
  const restrict = <T>(values: T[]): T[] => classIndices.map((k) => values[k]);
  return {
    ...parameters,
    settings: {
      ...parameters.settings,
      ...settings,
      ...(costs && { costs: restrict(costs).map(restrict) }),
      ...(classOffsets && { classOffsets: restrict(classOffsets) }),
      ...(components && { components: Math.min(components, classIndices.length - 1) }),
    },
  };
}
