// The variables of the first example in docs/getting-started.md, from which the other examples continue.
import type { LDA } from "discriminant";
import type { Dataset } from "discriminant/csv";

declare global {
  const text: string;
  const X: Dataset["X"];
  const y: Dataset["y"];
  const features: Dataset["features"];
  const rows: number[][];
  const model: LDA<Dataset["y"][number]>;
}
