// The library's options as form fields. A field has the name of its option, which is the name in error messages.

/** The text of each field, by option name. An empty or absent text leaves the option unset. */
export type FieldTexts = Readonly<Record<string, string>>;

export interface Field {
  name: string;
  /** What the option is for. */
  hint: string;
  /** What an empty text means. */
  placeholder?: string;
  /** The display text of each value. Without it, the field takes any text. */
  choices?: Record<string, string>;
  /** Default: `parseScalar`. */
  parse?(text: string): unknown;
  /** The model kinds that take the option. Default: all. */
  kinds?: string[];
}

/** Invalid text is passed on unchanged, so that the library reports it. */
function parseScalar(text: string): unknown {
  if (text === "true" || text === "false") return text === "true";
  return Number.isNaN(Number(text)) ? text : Number(text);
}

function parsePriors(text: string): unknown {
  const priors = text.split(",").map(Number);
  return priors.some(Number.isNaN) ? text : priors;
}

const listChoices = (...values: string[]): Record<string, string> =>
  Object.fromEntries(values.map((value) => [value, value]));
const BOOLEAN = { placeholder: "no", choices: { true: "yes" } };
/** The library splits a list at its commas, which depends on the file's decimal mark. */
const VALUE_LIST = { parse: (text: string) => [text] };
/** Automatic selection tries both values of an option that is not set. */
const SEARCHED_BOOLEAN = { placeholder: "default", choices: { true: "yes", false: "no" } };

export const FILE_FIELDS: Field[] = [
  {
    name: "delimiter",
    hint: "one character, tab or space",
    placeholder: "detected",
    parse: (text) => (text === "tab" ? "\t" : text === "space" ? " " : text),
  },
  { name: "decimal", hint: "the decimal mark", placeholder: "detected", choices: { ".": "1.5", ",": "1,5" } },
  {
    name: "encoding",
    hint: "of a text file",
    placeholder: "utf-8",
    choices: listChoices(
      ...["windows-1252", "windows-1250", "windows-1251", "iso-8859-2", "iso-8859-15", "macintosh"],
      ...["utf-16le", "utf-16be", "shift_jis", "euc-kr", "gb18030", "big5"],
    ),
  },
  { name: "skip", hint: "lines above the header", placeholder: "detected" },
  { name: "header", hint: "has column names", placeholder: "detected", choices: { true: "yes", false: "no" } },
  { name: "sheet", hint: "xlsx: name or number", placeholder: "detected", parse: String },
  { name: "missing", hint: "such as -999, lost", ...VALUE_LIST },
  { name: "notMissing", hint: "such as NA", ...VALUE_LIST },
  { name: "transpose", hint: "columns are samples", ...BOOLEAN },
];

/** The reading options that only a fit has. */
export const ROLE_FIELDS: Field[] = [
  { name: "exactValues", hint: "Male and male differ", ...BOOLEAN },
  { name: "partial", hint: "fit incomplete rows", placeholder: "if needed", choices: { true: "yes", false: "no" } },
];

const FIT_FIELDS: Field[] = [
  { name: "priors", hint: "equal, or 0.2, 0.8", placeholder: "observed", parse: parsePriors },
  { name: "select", hint: "auto, or a column count", placeholder: "default" },
  { name: "robust", hint: "against outliers", ...SEARCHED_BOOLEAN },
  { name: "powerTransform", hint: "for skewed columns", ...SEARCHED_BOOLEAN },
  { name: "shrinkage", hint: "0 to 1, auto, ledoit-wolf, oas", placeholder: "default" },
  {
    name: "target",
    hint: "of the shrinkage",
    placeholder: "default",
    choices: listChoices("diagonal", "identity", "kurtosis"),
  },
  { name: "diagonal", hint: "variances only", ...SEARCHED_BOOLEAN },
  { name: "divisor", hint: "of the covariance", placeholder: "unbiased", choices: listChoices("mle") },
  { name: "folds", hint: "of cross-validation", placeholder: "default" },
  { name: "seed", hint: "of the folds", placeholder: "0" },
  { name: "precision", hint: "double is reproducible", placeholder: "auto", choices: listChoices("double") },
  { name: "pooling", hint: "QDA: 0 to 1, or auto", placeholder: "default", kinds: ["auto", "qda"] },
];

export function getFitFields(kind: string): Field[] {
  return FIT_FIELDS.filter(({ kinds }) => kinds?.includes(kind) ?? true);
}

/** Returns the options that `texts` sets. */
export function parseFields<Options>(fields: readonly Field[], texts: FieldTexts): Options {
  const entries = fields.flatMap(({ name, parse = parseScalar }) => {
    const text = texts[name]?.trim();
    return text ? [[name, parse(text)]] : [];
  });
  return Object.fromEntries(entries) as Options;
}
