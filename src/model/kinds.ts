// Everything that differs between the kinds of model, apart from their public methods.

export type Kind = "lda" | "qda" | "fisher";

interface KindDescription {
  /** The name of the estimator. */
  readonly name: string;
  /** Whether each class has its own covariance. */
  readonly isPerClass: boolean;
  readonly isClassifier: boolean;
  /** The options of `fit` and `fromStats` that not all kinds have. */
  readonly fitOptions: readonly string[];
  /** The options of `with`. */
  readonly settings: readonly string[];
}

const CLASSIFIER_SETTINGS = [
  "priors",
  "temperature",
  "classOffsets",
  "threshold",
  "costs",
  "abstain",
  "missing",
  "impute",
  "precision",
  "categories",
  "unknownLevels",
  "cellFormat",
];

export const KINDS: Record<Kind, KindDescription> = {
  lda: {
    name: "LDA",
    isPerClass: false,
    isClassifier: true,
    fitOptions: [],
    settings: [...CLASSIFIER_SETTINGS, "components"],
  },
  qda: {
    name: "QDA",
    isPerClass: true,
    isClassifier: true,
    fitOptions: ["pooling"],
    settings: CLASSIFIER_SETTINGS,
  },
  fisher: {
    name: "Fisher",
    isPerClass: false,
    isClassifier: false,
    fitOptions: ["components"],
    settings: ["priors", "components", "precision", "categories", "unknownLevels", "cellFormat"],
  },
};
