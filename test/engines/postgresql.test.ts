import { afterAll } from "vitest";
import { EXPORT_CASES } from "../export/cases.ts";
import { defineSqlSuite } from "../export/sql-suite.ts";
import { startPostgreSQL } from "./postgresql.ts";

const engine = await startPostgreSQL();
afterAll(() => engine.stop());

defineSqlSuite(engine, EXPORT_CASES);
