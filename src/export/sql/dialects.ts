// Everything that differs between SQL engines.
import { isEncodable } from "../text.ts";

export type DialectName = "duckdb" | "postgresql" | "sqlite" | "spark";

export interface Dialect {
  readonly engineName: string;
  readonly floatType: string;
  readonly textType: string;
  /** The suffix that makes a literal with an exponent a float64. */
  readonly floatSuffix: string;
  /** The function that returns the greatest of its arguments. */
  readonly maximumFunction: string;
  /** The clause that stops the planner from substituting a subquery's expressions at each of their uses. */
  readonly optimizationBarrier: string;
  /** A true condition that the planner treats as nondeterministic, which stops the same substitution in a filter. */
  readonly filterBarrier?: string;
  /** Whether a column can hold NaN. It then equals itself. */
  readonly hasNaN: boolean;
  /** If false, a boolean casts only to text. */
  readonly castsBooleanToNumber: boolean;
  /** Whether a product that rounds to 0 is an error. */
  readonly raisesOnUnderflow: boolean;
  /** The maximum number of columns in a subquery. */
  readonly maxColumnCount: number;
  /** The maximum number of weights, beyond which planning takes minutes or fails. */
  readonly maxWeightCount: number;
  quoteIdentifier(name: string): string;
  quoteString(text: string): string;
  /** Returns a key that is equal for two names if the engine does not distinguish them. */
  normalizeIdentifier(name: string): string;
  /** Returns whether the engine can read `name` as an identifier. */
  isValidIdentifier(name: string): boolean;
  /** Returns the value of a column as a float64. */
  readNumber(column: string): string;
  /** A dot product of arrays, which replaces a sum of products. */
  readonly dotProduct?: {
    /** `weightCount` is that of the whole query so far. */
    isPreferred(length: number, weightCount: number): boolean;
    formatVector(values: readonly string[]): string;
    formatProduct(vector: string, weights: Float64Array): string;
  };
  /** Returns a weight in a form that is faster to plan in a large query. `operand` is the value that it multiplies. */
  wrapWeight?(literal: string, operand: string): string;
}

const POSTGRESQL_IDENTIFIER_BYTES = 63;

const STANDARD_SQL = {
  floatType: "DOUBLE",
  textType: "TEXT",
  floatSuffix: "",
  maximumFunction: "GREATEST",
  optimizationBarrier: "",
  hasNaN: true,
  castsBooleanToNumber: true,
  raisesOnUnderflow: false,
  maxColumnCount: Infinity,
  maxWeightCount: 2 ** 20,
  quoteIdentifier: (name) => `"${name.replaceAll('"', '""')}"`,
  quoteString: (text) => `'${text.replaceAll("'", "''")}'`,
  normalizeIdentifier: (name) => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
  isValidIdentifier: (name) => name !== "" && isEncodable(name),
  readNumber: (column) => `TRY_CAST(${column} AS DOUBLE)`,
} satisfies Partial<Dialect>;

export const DIALECTS: Record<DialectName, Dialect> = {
  duckdb: {
    ...STANDARD_SQL,
    engineName: "DuckDB",
    dotProduct: {
      isPreferred: (length) => length >= 16,
      // A NULL element is an error. Its row is invalid, so any value can replace it.
      formatVector: (values) => `[${values.map((value) => `COALESCE(${value}, 0)`).join(", ")}]`,
      // A list in a string is one node for the planner.
      formatProduct: (vector, weights) => `LIST_INNER_PRODUCT(${vector}, CAST('[${weights.join(", ")}]' AS DOUBLE[]))`,
    },
  },
  postgresql: {
    ...STANDARD_SQL,
    engineName: "PostgreSQL",
    floatType: "DOUBLE PRECISION",
    optimizationBarrier: "OFFSET 0",
    castsBooleanToNumber: false,
    raisesOnUnderflow: true,
    maxColumnCount: 1664,
    // In a plain literal, the meaning of a backslash depends on standard_conforming_strings.
    quoteString: (text) => (text.includes("\\") ? "E" : "") + STANDARD_SQL.quoteString(text.replaceAll("\\", "\\\\")),
    // The engine truncates a longer name at a character boundary.
    normalizeIdentifier: (name) =>
      name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(POSTGRESQL_IDENTIFIER_BYTES)).read),
    readNumber: (column) => `CAST(${column} AS DOUBLE PRECISION)`,
  },
  sqlite: {
    ...STANDARD_SQL,
    engineName: "SQLite",
    floatType: "REAL",
    maximumFunction: "MAX",
    optimizationBarrier: "LIMIT -1 OFFSET 0",
    hasNaN: false,
    maxColumnCount: 2000,
    // A cast reads any text, such as '' or 'NA', as a number. Only numeric text equals its cast.
    readNumber: (column) => `CASE WHEN CAST(${column} AS NUMERIC) = ${column} THEN CAST(${column} AS REAL) END`,
    // The planner compares each constant operand with all earlier ones. This expression does not count as a constant.
    wrapWeight: (literal, operand) => `IFNULL(${literal}, ${operand})`,
  },
  spark: {
    ...STANDARD_SQL,
    engineName: "Spark SQL",
    textType: "STRING",
    floatSuffix: "D",
    filterBarrier: "SPARK_PARTITION_ID() >= 0",
    dotProduct: {
      // Spark compiles sums of products into one Java method, in quadratic time. It interprets these functions instead.
      isPreferred: (_, weightCount) => weightCount > 1024,
      formatVector: (values) => `ARRAY(${values.join(", ")})`,
      formatProduct: (vector, weights) =>
        `AGGREGATE(ZIP_WITH(${vector}, CAST(SPLIT('${weights.join(",")}', ',') AS ARRAY<DOUBLE>), (x, w) -> x * w), 0D, (s, x) -> s + x)`,
    },
    maxWeightCount: 2 ** 15,
    quoteIdentifier: (name) => `\`${name.replaceAll("`", "``")}\``,
    // Spark replaces ${name} with a variable before it parses, even inside quotes. Only a string can escape that.
    quoteString: (text) => `'${text.replace(/['\\]/g, "\\$&").replaceAll("${", "\\u0024{")}'`,
    normalizeIdentifier: (name) => name.toUpperCase().toLowerCase(),
    isValidIdentifier: (name) => STANDARD_SQL.isValidIdentifier(name) && !name.includes("${"),
  },
};
