/** A CSV file: its text, its bytes, or a function that yields its bytes in chunks, from the start on each call. */
export type CsvSource = string | Uint8Array | (() => Iterable<Uint8Array>);

/** The format of a file. An option that is not set is detected from the file. */
export interface CsvOptions {
  /** The field separator. Default: detected among tab, `;`, `|`, `,` and spaces. */
  delimiter?: string;
  /** The decimal mark. The other mark may group thousands. */
  decimal?: "." | ",";
  /** A `TextDecoder` label for byte input. Default: `"utf-8"`. A UTF-16 byte order mark overrides it. */
  encoding?: string;
  /** The number of lines above the header. By default, titles and metadata are skipped. */
  skip?: number;
  /** `false` if the file has no header: its columns are then `column1`, `column2` and so on. `true` accepts one that resembles data. */
  header?: boolean;
  /** Additional cell values that mean "missing". An entry may be a comma-separated list. */
  missing?: readonly string[];
  /** Default missing values, such as `NA`, that are data in this file. */
  notMissing?: readonly string[];
}

/** The role of each column in a fit. Names match case-insensitively, unless that is ambiguous. */
export interface DatasetOptions extends CsvOptions {
  /** The column of class labels. */
  label: string;
  /** The columns to fit on. Default: every usable column. */
  columns?: readonly string[];
  /** The columns to exclude. */
  exclude?: readonly string[];
  /** Columns that are categorical even if their values are numeric. */
  categorical?: readonly string[];
  /** The column of row frequencies. */
  weights?: string;
  /** The column whose equal values must share a cross-validation fold. */
  groups?: string;
  /** `true` treats values such as `Male` and `male`, or the labels `1` and `1.0`, as distinct. */
  exactValues?: boolean;
  /**
   * `true` keeps rows that lack a feature, as NaN, for a fit with `missing: "marginalize"`. `"auto"` does so if dropping them
   * would remove a class or most rows. Default: `false`.
   */
  partial?: boolean | "auto";
}

/** Options of both kinds of `CsvScorer`. */
export interface ScoringOptions extends CsvOptions {
  /** Columns to copy to the output, before the results. */
  id?: readonly string[];
  /** For a model without feature names: its input columns, in order. */
  columns?: readonly string[];
  /** Default: `"csv"`. */
  format?: "csv" | "json";
}

/** Options of `CsvScorer.predict`. */
export interface PredictOptions extends ScoringOptions {
  /** Adds a column `p_CLASS` for each class. */
  proba?: boolean;
  /** Predicts an incomplete row from its observed cells. Default: whether the model has `missing: "marginalize"`; if not, its results are empty. */
  partial?: boolean;
}

/** Options of `CsvScorer.project`. */
export interface ProjectOptions extends ScoringOptions {
  /** The number of axes to write. Default: all. */
  components?: number;
}
