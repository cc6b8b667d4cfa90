// A chain of subqueries, in which each intermediate result is computed once per row.
import { DiscriminantError } from "../../errors/error.ts";
import { formatNumber } from "../../errors/format.ts";
import type { Dialect } from "./dialects.ts";

/** The alias of the source table. Qualified names matter in SQLite, which reads an unknown quoted name as a string. */
export const SOURCE_ALIAS = "source";
/** The most operands in one chain of operators or one call. Engines limit expression depth and argument count. */
const MAX_OPERAND_COUNT = 8;
/** Marks the name of a column until the statement is formatted. Users' text never contains this character. */
const NAME_MARKER = "\0";
const COLUMN_NAME_PATTERN = new RegExp(`${NAME_MARKER}v\\d+`, "g");

interface Column {
  readonly name: string;
  readonly expression: string;
  /** The index of the subquery that computes the column. Subquery 0 reads the source table. */
  readonly stageIndex: number;
  readonly dependencies: readonly Column[];
}

/** Combines one or more operands in a tree of logarithmic depth. `combine` receives at least two. */
export function combineOperands(operands: readonly string[], combine: (group: readonly string[]) => string): string {
  if (operands.length <= MAX_OPERAND_COUNT) return operands.length === 1 ? operands[0] : combine(operands);
  const groups = Array.from({ length: Math.ceil(operands.length / MAX_OPERAND_COUNT) }, (_, i) =>
    combineOperands(operands.slice(i * MAX_OPERAND_COUNT, (i + 1) * MAX_OPERAND_COUNT), combine),
  );
  return combineOperands(groups, combine);
}

export function joinOperands(operands: readonly string[], operator: "+" | "AND" | "OR"): string {
  return combineOperands(operands, (group) => `(${group.join(` ${operator} `)})`);
}

export function createLimitError(dialect: Dialect, unit: string, limit: number, count: number): DiscriminantError {
  const message = `The model is too large for ${dialect.engineName}: its query needs at least ${formatNumber(count)} ${unit}, and the limit is ${formatNumber(limit)}. Fit on fewer columns, or export to ONNX.`;
  return new DiscriminantError("TOO_LARGE", message, { expected: limit, received: count });
}

export class Query {
  readonly #dialect: Dialect;
  readonly #columnByName = new Map<string, Column>();
  readonly #columnByExpression = new Map<string, Column>();
  /** The number of columns that each subquery computes. */
  readonly #columnCounts: number[] = [];

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  /** Returns the name of a column that holds an expression of the source table.  */
  defineSourceColumn(expression: string): string {
    return (this.#columnByExpression.get(expression) ?? this.#addColumn(expression, 0, [])).name;
  }

  /**
   * Returns the name of a column that holds an expression of other columns. With `isOptional`, returns the expression
   * itself if its subquery already has half of the engine's limit of columns.
   */
  defineColumn(expression: string, isOptional = false): string {
    const existing = this.#columnByName.get(expression) ?? this.#columnByExpression.get(expression);
    if (existing) return existing.name;
    const dependencies = this.#findDependencies(expression);
    const stageIndex = dependencies.reduce((index, column) => Math.max(index, column.stageIndex + 1), 0);
    if (isOptional && this.#columnCounts[stageIndex] >= this.#dialect.maxColumnCount / 2) return expression;
    return this.#addColumn(expression, stageIndex, dependencies).name;
  }

  /** Returns the names of the columns on which `expressions` depend, directly or not. */
  findUsedColumns(expressions: readonly string[]): Set<string> {
    const used = new Set(expressions.flatMap((expression) => this.#findDependencies(expression)));
    for (const { dependencies } of used) for (const dependency of dependencies) used.add(dependency);
    return new Set(Array.from(used, ({ name }) => name));
  }

  /** Returns the statement that selects `results`, keyed by quoted name, from `table`. Unused columns are omitted. */
  formatStatement(table: string, results: ReadonlyMap<string, string>): string {
    // A common table expression would shadow a table of the same name.
    let prefix = "stage";
    while (table.toLowerCase().includes(prefix)) prefix += "_";
    let liveColumns = new Set([...results.values()].flatMap((expression) => this.#findDependencies(expression)));
    const stageCount = [...liveColumns].reduce((count, { stageIndex }) => Math.max(count, stageIndex + 1), 1);
    const stages: string[] = [];
    for (let index = stageCount - 1; index >= 0; index--) {
      const columns = [...liveColumns].toSorted((a, b) => a.name.length - b.name.length || (a.name < b.name ? -1 : 1));
      const items = columns.map(({ name, expression, stageIndex }) =>
        stageIndex === index ? `${expression} AS ${name}` : name,
      );
      const source = index === 0 ? `${table} AS ${SOURCE_ALIAS}` : `${prefix}${index - 1}`;
      const select = `${this.#formatSelect(items, source)} ${this.#dialect.optimizationBarrier}`.trimEnd();
      stages.unshift(`${prefix}${index} AS (\n${select}\n)`);
      liveColumns = new Set(columns.flatMap((column) => (column.stageIndex === index ? column.dependencies : column)));
    }
    const resultItems = Array.from(results, ([name, expression]) => `${expression} AS ${name}`);
    const statement = `WITH ${stages.join(", ")}\n${this.#formatSelect(resultItems, `${prefix}${stageCount - 1}`)}\n`;
    return statement.replaceAll(NAME_MARKER, "");
  }

  /** Throws TOO_LARGE unless a subquery may have `count` columns. */
  checkColumnCount(count: number): void {
    const { maxColumnCount } = this.#dialect;
    if (count > maxColumnCount) throw createLimitError(this.#dialect, "columns", maxColumnCount, count);
  }

  #formatSelect(items: readonly string[], source: string): string {
    this.checkColumnCount(items.length);
    return `SELECT\n  ${items.join(",\n  ")}\nFROM ${source}`;
  }

  #findDependencies(expression: string): Column[] {
    return [...new Set(expression.match(COLUMN_NAME_PATTERN))].map((name) => this.#columnByName.get(name)!);
  }

  #addColumn(expression: string, stageIndex: number, dependencies: readonly Column[]): Column {
    const column = { name: `${NAME_MARKER}v${this.#columnByName.size}`, expression, stageIndex, dependencies };
    this.#columnByName.set(column.name, column);
    this.#columnByExpression.set(expression, column);
    this.#columnCounts[stageIndex] = (this.#columnCounts[stageIndex] ?? 0) + 1;
    return column;
  }
}
