import { afterAll } from "vitest";
import { EXPORT_CASES } from "../export/cases.ts";
import { defineSqlSuite } from "../export/sql-suite.ts";
import { startDuckDB } from "./duckdb.ts";

const engine = await startDuckDB();
afterAll(() => engine.stop());

defineSqlSuite(engine, EXPORT_CASES);
