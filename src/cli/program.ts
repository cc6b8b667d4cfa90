// The commands, their flags and their help.
import { Command } from "commander";
import type { Flags } from "./options.ts";
import { validateOutputPath } from "./output.ts";
import { ProgressBar } from "./progress.ts";
import {
  appendNames,
  appendValue,
  createKeywordParser,
  createNumberParser,
  parseDelimiter,
  parsePriors,
} from "./values.ts";

type CommandRunner = (operands: string[], flags: Flags, progress: ProgressBar) => Promise<void>;

const EXAMPLES: Record<string, string> = {
  report: "  discriminant report penguins.csv --label species --out report.html",
  fit: "  discriminant fit penguins.csv --label species --out model.json",
  predict: "  discriminant predict model.json new.csv --proba --out predictions.csv",
  project: "  discriminant project model.json penguins.csv --id species --out scores.csv",
  export: "  discriminant export model.json --dialect duckdb --table penguins --out score.sql",
};

/** Returns the command-line parser. It prints help to standard output, and throws instead of printing an error. */
export function createProgram(version: string): Command {
  const program = new Command("discriminant")
    .description("Linear and quadratic discriminant analysis of tables in files.")
    .version(version, "-v, --version")
    .addHelpText("after", `\nExamples:\n${Object.values(EXAMPLES).join("\n")}`)
    .enablePositionalOptions()
    .showSuggestionAfterError(false)
    .configureOutput({ writeErr: (helpText) => process.stdout.write(helpText), outputError: () => {} })
    .exitOverride();

  const report = addCommand(program, "report <DATA>", async () => (await import("./report.ts")).runReport)
    .description("Analyze a table: accuracy, axes, tests and plots")
    .option("-o, --out <FILE>", "write the HTML report here, and print a brief one (default: print the full report)")
    .option("--json", "print the analysis as JSON")
    .option("--title <TEXT>", "the report's title");
  const fit = addCommand(program, "fit <DATA>", async () => (await import("./fit.ts")).runFit)
    .description("Fit a model, measure its accuracy and save it")
    .option("-o, --out <MODEL>", "save the model here; - is standard output")
    .option("--json", "print the summary as JSON");
  const predict = addCommand(program, "predict <MODEL> <DATA>", async () => (await import("./score.ts")).runPredict)
    .description("Predict the class of each row")
    .option("--proba", "add each class's probability")
    .option(
      "--partial",
      "predict incomplete rows from their observed cells (default: if the model was trained on some)",
    );
  const project = addCommand(program, "project <MODEL> <DATA>", async () => (await import("./score.ts")).runProject)
    .description("Project each row onto an LDA model's Fisher axes")
    .option("--components <N>", "write the first N axes", createNumberParser("--components"));
  [report, fit].forEach(addFitFlags);
  [predict, project].forEach(addScoringFlags);
  program.commands.forEach(addCsvFlags);
  addExportFlags(addCommand(program, "export <MODEL>", async () => (await import("./export.ts")).runExport));
  return program;
}

/** Adds a command whose code loads on demand, so that `predict` does not load the plotting library. */
function addCommand(program: Command, signature: string, loadRunner: () => Promise<CommandRunner>): Command {
  const command = program.command(signature);
  return command
    .addHelpText("after", `\nExample:\n${EXAMPLES[command.name()]}`)
    .option("-q, --quiet", "hide the progress bar")
    .action(async () => {
      const flags = command.opts<Flags>();
      validateOutputPath(flags.out, command.args);
      const progress = new ProgressBar(process.stderr.isTTY && !flags.quiet);
      const runCommand = await loadRunner();
      await runCommand(command.args, flags, progress).finally(() => progress.clear());
    });
}

const parsePrecision = createKeywordParser("--precision", ["auto", "double"]);

function addFitFlags(command: Command): void {
  const parseModel = createKeywordParser("--model", ["lda", "qda", "auto"]);
  const parseDegrees = createNumberParser("--degrees-of-freedom");
  const parseRemove = createNumberParser("--remove");
  const parseShrinkage = createNumberParser("--shrinkage", ["auto", "ledoit-wolf", "oas"]);
  const parseDivisor = createKeywordParser("--divisor", ["unbiased", "mle"]);
  const parseTarget = createKeywordParser("--target", ["diagonal", "identity", "kurtosis"]);
  const parseValidation = createNumberParser("--cv", ["loo", "none"]);
  command
    .usage("<DATA> --label <COLUMN> [options]")
    .optionsGroup("Columns:")
    .requiredOption("-l, --label <COLUMN>", "the column of class labels")
    .option("--columns <A,B>", "fit on these columns only (default: every usable column)", appendNames)
    .option("--exclude <A,B>", "exclude these columns", appendNames)
    .option("--categorical <A,B>", "treat these numeric columns as categorical", appendNames)
    .option("--weights <COLUMN>", "the column of row frequencies")
    .option("--exact-values", 'treat "Male" and "male", or 1 and 1.0, as distinct values')
    .option("--stepwise", "select columns by Wilks' lambda")
    .option("--enter <P>", "stepwise: the p-value to enter (default: 0.05)", createNumberParser("--enter"))
    .option("--remove <P>", "stepwise: the p-value to remove (default: twice --enter; 1 for never)", parseRemove)
    .option("--select <COUNT>", "keep this many of the best columns, or auto", createNumberParser("--select", ["auto"]))
    .option("--partial", "train on incomplete rows (default: if dropping them removes a class or most rows)")
    .option("--no-partial", "always drop incomplete rows")
    .optionsGroup("Model:")
    .option("-m, --model <NAME>", "lda (default), qda, or auto to search all of these options", parseModel)
    .option("--priors <PRIORS>", "equal, 0.2,0.8 in class order, or no=0.2,yes=0.8 (default: observed)", parsePriors)
    .option("--divisor <NAME>", "unbiased (default, as R) or mle (as scikit-learn)", parseDivisor)
    .option("--shrinkage <AMOUNT>", "0 to 1, auto, ledoit-wolf or oas (default: 0; auto on thin data)", parseShrinkage)
    .option("--target <NAME>", "the shrinkage target: diagonal (default), identity or kurtosis", parseTarget)
    .option("--pooling <AMOUNT>", "QDA: the pooled weight, 0 to 1 or auto", createNumberParser("--pooling", ["auto"]))
    .option("--diagonal", "estimate variances only")
    .option("--robust", "downweight outliers, by fitting t distributions")
    .option("--degrees-of-freedom <N>", "robust: above 2; fewer downweight more (default: 5)", parseDegrees)
    .option("--power-transform", "make skewed columns closer to Gaussian")
    .option("--precision <NAME>", "auto (default), or double for the same bits on every CPU", parsePrecision)
    .optionsGroup("Validation:")
    .option("--cv <FOLDS>", "a fold count, loo (leave-one-out) or none (default: automatic)", parseValidation)
    .option("--groups <COLUMN>", "rows with the same value in this column share a fold")
    .option("--seed <N>", "the seed of the fold assignment", createNumberParser("--seed"));
}

function addScoringFlags(command: Command): void {
  command
    .option("-o, --out <FILE>", "the output file (default: standard output)")
    .option("--id <A,B>", "copy these columns to the output", appendNames)
    .option(
      "--precision <NAME>",
      "auto, or double for the same bits on every CPU (default: the model's)",
      parsePrecision,
    )
    .option("--json", "write a JSON array instead of CSV")
    .option("--columns <A,B>", "for a model without feature names: its input columns, in order", appendNames);
}

function addExportFlags(command: Command): void {
  const parseDialect = createKeywordParser("--dialect", ["duckdb", "postgresql", "sqlite", "spark"]);
  const parseOutput = createKeywordParser("--output", ["posteriors", "labels", "scores"]);
  command
    .description("Translate a model to SQL or ONNX")
    .option("-o, --out <FILE>", "the output file (default: standard output)")
    .option("--output <NAME>", "posteriors (default, with labels), labels, or Fisher's scores", parseOutput)
    .option("--no-partial", "for a model that scores incomplete rows: treat them as invalid")
    .optionsGroup("SQL:")
    .option("--dialect <NAME>", "duckdb, postgresql, sqlite or spark", parseDialect)
    .option("--table <NAME>", "the table or view to score (default: input)")
    .option("--id <A,B>", "copy these columns to the result", appendNames)
    .option("--columns <A,B>", "the table's name for each input column (default: the model's)", appendNames)
    .option("--selected-only", "read only the columns that affect the result")
    .optionsGroup("ONNX:")
    .option("--onnx", "write ONNX (default if FILE ends in .onnx)")
    .option("--dtype <NAME>", "float64 (default) or float32", createKeywordParser("--dtype", ["float64", "float32"]));
}

function addCsvFlags(command: Command): void {
  command
    .optionsGroup("Format of DATA (CSV, Parquet, Arrow, xlsx, JSON Lines or ARFF; - is standard input):")
    .option("--sheet <NAME>", "the xlsx sheet, by name or number (default: the one with the needed columns)")
    .option("--transpose", "each column is a sample, and each row a variable")
    .option("--delimiter <CHAR>", "one character, or tab (default: detected)", parseDelimiter)
    .option("--decimal <MARK>", ". or , (default: detected)", createKeywordParser("--decimal", [".", ","]))
    .option("--encoding <NAME>", "such as windows-1252 or utf-16le (default: utf-8)")
    .option("--skip <N>", "the number of lines above the header (default: detected)", createNumberParser("--skip"))
    .option("--header", "read the first line as column names, even if it resembles data")
    .option("--no-header", "name the columns column1, column2 and so on")
    .option("--missing <A,B>", "missing values, besides empty cells, NA and the like; a model stores them", appendValue)
    .option("--not-missing <A,B>", "default missing values, such as NA, that are data in this file", appendValue);
}
