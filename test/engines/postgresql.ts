/** Starts a PostgreSQL server in a temporary directory. It listens only on a Unix socket there. */
import { execFileSync, spawnSync } from "node:child_process";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { formatCreateTable, type SqlEngine } from "../export/sql-suite.ts";

/** The server refuses to run as root. */
const NOBODY_ID = 65534;

/** Returns a program on PATH or, as Debian installs them, in the directory that pg_config names. */
function findProgram(name: string): string {
  if (spawnSync(name, ["--version"]).status === 0) return name;
  return join(execFileSync("pg_config", ["--bindir"], { encoding: "utf8" }).trim(), name);
}

export async function startPostgreSQL(): Promise<SqlEngine & { stop(): Promise<void> }> {
  const directory = mkdtempSync(join(tmpdir(), "discriminant-postgresql-"));
  const owner = process.getuid?.() === 0 ? { uid: NOBODY_ID, gid: NOBODY_ID } : undefined;
  if (owner) chownSync(directory, owner.uid, owner.gid);
  const runProgram = (name: string, ...args: string[]) =>
    execFileSync(findProgram(name), ["--pgdata", join(directory, "data"), ...args], { ...owner, cwd: directory });
  runProgram("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync");
  const settings = `-c listen_addresses= -c unix_socket_directories=${directory} -c fsync=off`;
  runProgram("pg_ctl", "start", "--log", join(directory, "server.log"), "--options", settings);

  pg.types.setTypeParser(pg.types.builtins.INT8, Number);
  const client = new pg.Client({ host: directory, user: "test", database: "postgres" });
  await client.connect();
  return {
    dialect: "postgresql",
    async runQuery(table, sql) {
      const { quotedName, statements } = formatCreateTable(table);
      await client.query(statements);
      const insert = `INSERT INTO ${quotedName} VALUES (${table.columns.map((_, j) => `$${j + 1}`)})`;
      for (const row of table.rows) await client.query(insert, row);
      const { fields, rows } = await client.query({ text: sql, rowMode: "array" });
      return { names: fields.map(({ name }) => name), rows };
    },
    async stop() {
      await client.end();
      runProgram("pg_ctl", "stop", "--mode=immediate");
      rmSync(directory, { recursive: true });
    },
  };
}
