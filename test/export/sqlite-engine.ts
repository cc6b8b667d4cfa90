import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { formatCreateTable, type SqlEngine } from "./sql-suite.ts";

export const SQLITE_ENGINE: SqlEngine = {
  dialect: "sqlite",
  async runQuery(table, sql) {
    using database = new DatabaseSync(":memory:", { returnArrays: true });
    const { quotedName, statements } = formatCreateTable(table);
    database.exec(statements);
    const insert = database.prepare(`INSERT INTO ${quotedName} VALUES (${table.columns.map(() => "?")})`);
    for (const row of table.rows)
      insert.run(...(row.map((value) => (typeof value === "boolean" ? Number(value) : value)) as SQLInputValue[]));
    const query = database.prepare(sql);
    return { names: query.columns().map(({ name }) => name), rows: query.all() as any };
  },
};
