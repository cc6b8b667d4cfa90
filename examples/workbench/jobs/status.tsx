import type { ReadonlySignal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { JobState } from "./job.ts";

interface JobStatusProps {
  job: { state: ReadonlySignal<JobState>; start(): void; cancel(): void };
  /** The text while the job is idle or done. */
  text?: string;
}

/** Shows a job's progress or error, with one button that cancels or restarts it. */
export function JobStatus({ job, text: restingText = "" }: JobStatusProps): VNode {
  const { status, text, fraction, error } = job.state.value;
  const container = useRef<HTMLDivElement>(null);
  const isRunning = status === "running";
  const hasButton = isRunning || status === "canceled";
  // The focus would be lost with the button.
  if (!hasButton && container.current?.contains(document.activeElement)) container.current.focus();
  useEffect(() => {
    if (error) container.current?.scrollIntoView({ block: "nearest" });
  }, [error]);
  return (
    <div class="status" ref={container} tabIndex={-1}>
      {isRunning && <progress key={fraction === undefined} aria-label="Progress" value={fraction} />}
      <span role="status">{isRunning ? text : status === "canceled" ? "Canceled." : !error && restingText}</span>
      {hasButton && (
        <button type="button" onClick={() => (isRunning ? job.cancel() : job.start())}>
          {isRunning ? "Cancel" : "Restart"}
        </button>
      )}
      <p role="alert">{error?.message}</p>
    </div>
  );
}
