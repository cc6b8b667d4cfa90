// Runs the R example of docs/saving.md. It needs a build, and an `Rscript` on PATH with MASS and jsonlite.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempDisposableSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

const PROJECT_DIRECTORY = join(import.meta.dirname, "../..");
const PAGE = readFileSync(join(PROJECT_DIRECTORY, "docs/saving.md"), "utf8");
const [, EXPORT_SOURCE, IMPORT_SOURCE] = /```r\n(.*?)```\s*```js\n(.*?)```/s.exec(PAGE)!;
const TOLERANCE = 1e-12;

for (const kind of ["lda", "qda"]) {
  test(`the exported MASS::${kind} gives R's labels and posteriors`, () => {
    // Inside the repository, "discriminant" resolves to the build.
    using directory = mkdtempDisposableSync(join(PROJECT_DIRECTORY, "build/r-"));
    const runScript = (command: string, args: string[], lines: string[]) =>
      JSON.parse(execFileSync(command, args, { cwd: directory.path, input: lines.join("\n"), encoding: "utf8" }));

    const expected = runScript(
      "Rscript",
      ["-"],
      [
        `fit <- MASS::${kind}(Species ~ ., iris)`,
        EXPORT_SOURCE,
        "result <- predict(fit)",
        "output <- list(rows = iris[1:4], labels = result$class, posteriors = as.vector(t(result$posterior)))",
        "cat(jsonlite::toJSON(output, digits = I(17)))\n",
      ],
    );
    const received = runScript(
      process.execPath,
      ["--input-type=module"],
      [
        IMPORT_SOURCE,
        `const rows = ${JSON.stringify(expected.rows)};`,
        "const posteriors = [...imported.predictProba(rows).data];",
        "console.log(JSON.stringify({ labels: imported.predict(rows), posteriors }));",
      ],
    );
    assert.deepEqual(received.labels, expected.labels);
    const errors = expected.posteriors.map((value: number, i: number) => Math.abs(value - received.posteriors[i]));
    assert.ok(Math.max(...errors) < TOLERANCE, `The maximum posterior error is ${Math.max(...errors)}.`);
  });
}
