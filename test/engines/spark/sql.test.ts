// Started by integrations/spark/tests/test_exported_sql.py, which answers the queries.
import { connect } from "node:net";
import { json } from "node:stream/consumers";
import { EXPORT_CASES } from "../../export/cases.ts";
import { defineSqlSuite, type QueryResult, type SqlEngine } from "../../export/sql-suite.ts";

/** Spark takes about a second per query, so by default it runs one case for each construct of the dialect. */
const DEFAULT_CASE_PATTERN =
  /^(LDA with (categorical|costs$|a threshold)|QDA with (abstention|a power|2,460)|dense Fisher|(impute|booleans).*zeros)/;

const encodeNonFinite = (_: string, value: unknown) =>
  typeof value === "number" && !Number.isFinite(value) ? String(value) : value;

const engine: SqlEngine = {
  dialect: "spark",
  async runQuery(table, sql) {
    const socket = connect(process.env.SPARK_SQL_SOCKET!);
    socket.write(`${JSON.stringify({ table, sql }, encodeNonFinite)}\n`);
    const response = (await json(socket)) as QueryResult | { error: string };
    if ("error" in response) throw new Error(response.error);
    return response;
  },
};

defineSqlSuite(
  engine,
  EXPORT_CASES.filter(({ name }) => process.env.SPARK_SQL_ALL_CASES || DEFAULT_CASE_PATTERN.test(name)),
);
