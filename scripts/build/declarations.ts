import { execSync } from "node:child_process";

/** Writes the type declarations of src/ to dist/types. */
export function emitDeclarations(): void {
  execSync("tsc --project src", { stdio: "inherit" });
}
