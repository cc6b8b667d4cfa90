import { openFile, type FileOptions, type TableFile } from "discriminant/files";
import type { ProgressCallback } from "../../jobs/messages.ts";

/** A file, and how to read it. */
export interface Source {
  file: File;
  fileOptions: FileOptions;
}

/** Opens a file whose reads report their position as progress. */
export function openSource({ file, fileOptions }: Source, text: string, report: ProgressCallback): Promise<TableFile> {
  class ObservedFile extends File {
    override slice(start: number = 0, end?: number): Blob {
      report({ text, fraction: start / file.size });
      return file.slice(start, end);
    }
  }
  return openFile(new ObservedFile([file], file.name), fileOptions);
}
