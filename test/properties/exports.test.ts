// The SQL of any fitted model gives the library's results.
import { test } from "vitest";
import { SQLITE_ENGINE } from "../export/sqlite-engine.ts";
import { checkSeeds } from "./seeds.ts";
import { expectSameSqlResults } from "./sql-results.ts";

test("SQLite gives the scores of any fit, and NULL for an invalid row", () =>
  checkSeeds(15, (random) => expectSameSqlResults(SQLITE_ENGINE, random)));
