#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { CommanderError, type Command } from "commander";
import { DiscriminantError } from "../errors/error.ts";
import { FileError, UsageError } from "./errors.ts";
import { writeStderr } from "./output.ts";
import { createProgram } from "./program.ts";

const EXIT_CODES = { success: 0, failure: 1, usage: 2 };

const args = process.argv.slice(2);
const manifest = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")) as { version: string };
const program = createProgram(manifest.version);
/** Set once commander has found it. */
let command: Command | undefined;

/** Returns the command's flag for an option of the library, or the option's name if there is none. */
function formatOption(optionName: string): string {
  const flagName = optionName === "validation" || optionName === "folds" ? "cv" : optionName;
  return command?.options.find((option) => option.attributeName() === flagName)?.long ?? optionName;
}

/** Throws for `--out --json`, which commander would parse as a file named `--json`. */
function rejectMissingValues(): void {
  for (let i = 1; i < args.length && args[i] !== "--"; i++) {
    // In a group such as `-qo`, only the last flag can take the next argument.
    const flag = args[i].replace(/^-q+(?=[a-z]$)/, "-");
    const option = command?.options.find(({ short, long }) => flag === short || flag === long);
    if (!option?.required || !/^-./.test(args[i + 1] ?? "")) continue;
    throw new UsageError(`${flag} requires a value. If the value starts with -, write ${option.long}=VALUE.`);
  }
}

/** Prints an expected error, and returns the exit code. Any other error is a bug, and keeps its stack trace. */
function reportError(error: unknown): number {
  if (error instanceof CommanderError && (error.exitCode === 0 || error.code === "commander.help")) {
    // The help or the version is already printed.
    return error.exitCode === 0 ? EXIT_CODES.success : EXIT_CODES.usage;
  }
  const isUsageError = error instanceof UsageError || error instanceof CommanderError;
  if (!(isUsageError || error instanceof FileError || error instanceof DiscriminantError)) throw error;
  writeStderr(
    `discriminant: ${error instanceof DiscriminantError ? error.formatMessage(formatOption) : error.message}`,
  );
  if (isUsageError) writeStderr(`See discriminant ${command ? `${command.name()} ` : ""}--help.`);
  return isUsageError ? EXIT_CODES.usage : EXIT_CODES.failure;
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader such as `head` has closed the pipe.
  if (error.code === "EPIPE") process.exit();
  process.exit(reportError(new FileError(`Cannot write to standard output: ${error.message}.`)));
});

program
  .hook("preSubcommand", (_, subcommand) => {
    command = subcommand;
    rejectMissingValues();
  })
  .parseAsync(args, { from: "user" })
  .catch((error: unknown) => (process.exitCode = reportError(error)));
