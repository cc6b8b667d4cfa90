// Types of the free variables in programs.md. prelude.ts defines their values.
import type * as library from "discriminant";
import type { Pool } from "discriminant/parallel";

declare global {
  const LDA: typeof library.LDA;
  const QDA: typeof library.QDA;
  const ClassStats: typeof library.ClassStats;
  const crossValidate: typeof library.crossValidate;
  function strongestColumns(rows: unknown, labels: ArrayLike<string>, count: number): number[];
  const readFileSync: typeof import("node:fs").readFileSync;

  const X: number[][];
  const y: string[];
  const row: number[];
  const rows: number[][];
  const labels: string[];
  const species: string[];
  const diagnosis: string[];
  const patient: string[];
  const pool: Pool;
  const features: string[];
  const text: string;
  const model: library.LDA<string>;
  const stats: library.ClassStats<string>;
  const batches: AsyncIterable<{ rows: number[][]; labels: string[] }>;
  const groups: ({ label: string } & Record<"n" | "a" | "b" | "aa" | "ab" | "bb", number>)[];
}
