// The messages that a worker sends to the page.
import type { ErrorDetails } from "discriminant";

export interface Progress<Preview = never> {
  text?: string;
  /** The completed fraction in [0, 1], or undefined if it is indeterminate. */
  fraction?: number;
  /** A partial result. It is retained until another replaces it, also after a cancellation. */
  preview?: Preview;
}

export type ProgressCallback<Preview = never> = (progress: Progress<Preview>) => void;

export interface JobError {
  message: string;
  details?: ErrorDetails;
}

export type WorkerMessage<Result, Preview> =
  { hasStarted: true } | { progress: Progress<Preview> } | { result: Result } | { error: JobError };
