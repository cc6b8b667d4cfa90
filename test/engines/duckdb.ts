import { DOUBLE, BOOLEAN, DuckDBInstance, INTEGER, VARCHAR, type DuckDBValue } from "@duckdb/node-api";
import { formatCreateTable, type SqlEngine } from "../export/sql-suite.ts";

const PARAMETER_TYPES = { double: DOUBLE, integer: INTEGER, text: VARCHAR, boolean: BOOLEAN };

export async function startDuckDB(): Promise<SqlEngine & { stop(): void }> {
  const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
  const connection = await instance.connect();
  return {
    dialect: "duckdb",
    async runQuery(table, sql) {
      await connection.run(formatCreateTable(table).statements);
      const appender = await connection.createAppender(table.name);
      for (const row of table.rows) {
        row.forEach((value, j) => appender.appendValue(value as DuckDBValue, PARAMETER_TYPES[table.columns[j].type]));
        appender.endRow();
      }
      appender.closeSync();
      const reader = await connection.runAndReadAll(sql);
      const rows = reader
        .getRows()
        .map((row) => row.map((value) => (typeof value === "bigint" ? Number(value) : value)));
      return { names: reader.columnNames(), rows };
    },
    stop() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}
