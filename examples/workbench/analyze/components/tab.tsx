import { effect } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { JobStatus } from "../../jobs/status.tsx";
import { FILE_FIELDS, ROLE_FIELDS } from "../fields.ts";
import { SAMPLES } from "../samples.ts";
import {
  describeTrainingJob,
  fitJob,
  fitRequest,
  openModelFile,
  openModelJob,
  openTrainingFile,
  savedModelFile,
  training,
  trainingDescription,
  updateChoices,
} from "../state.ts";
import { ClassifyPanel } from "./classify.tsx";
import { FitForm } from "./fit-form.tsx";
import { ColumnPicker, FilePicker, ReadingOptions } from "./inputs.tsx";
import { ModelResult } from "./result.tsx";

/** Opens a sample, and fits it as soon as its columns are known. */
function openSample(file: File): void {
  openTrainingFile(file);
  const dispose = effect(() => {
    const isCurrent = training.value?.file === file;
    if (isCurrent && describeTrainingJob.status.value !== "done") return;
    queueMicrotask(() => (dispose(), isCurrent && fitJob.start()));
  });
}

/** Opens a saved model, which starts with its format's name, or else a table. */
async function openAnyFile(file: File): Promise<void> {
  const head = await file
    .slice(0, 100)
    .text()
    .catch(() => "");
  (/"format"\s*:\s*"discriminant-model"/.test(head) ? openModelFile : openTrainingFile)(file);
}

/** Without these handlers, a drop outside a drop zone would navigate to the file. */
function registerDropHandlers(): void {
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    const file = event.dataTransfer?.files[0];
    if (event.defaultPrevented || !file) return;
    event.preventDefault();
    location.hash = "analyze";
    void openAnyFile(file);
  };
}

function TrainingOptions(): VNode | null {
  if (!training.value) return null;
  return (
    <ReadingOptions
      choices={training}
      fields={[...FILE_FIELDS, ...ROLE_FIELDS]}
      errors={[describeTrainingJob.error, fitJob.error]}
    >
      <ColumnPicker
        label="categorical"
        columns={trainingDescription.value?.columns ?? []}
        names={training.value.categorical ?? []}
        onChange={(categorical) => updateChoices(training, { categorical })}
      />
    </ReadingOptions>
  );
}

/** The status of the latest step that has started. */
function TabStatus(): VNode {
  const container = useRef<HTMLDivElement>(null);
  const fitStatus = fitJob.status.value;
  // On a narrow viewport the status is below the form.
  useEffect(() => {
    if (fitStatus === "running") container.current!.scrollIntoView({ block: "nearest" });
  }, [fitStatus]);
  const { file, roles } = fitRequest.value ?? {};
  const isDescribing = fitStatus === "idle" && describeTrainingJob.status.value !== "done";
  let text = training.value
    ? "Check the label and the columns, then press Analyze."
    : "Choose a file or a sample to begin.";
  if (fitStatus === "done") text = `Fitted ${roles?.label} in ${file?.name}.`;
  if (savedModelFile.value) text = `Opened ${savedModelFile.value.name}.`;
  return (
    <div id="analyze-status" ref={container}>
      <JobStatus job={savedModelFile.value ? openModelJob : isDescribing ? describeTrainingJob : fitJob} text={text} />
    </div>
  );
}

export function AnalyzeTab(): VNode {
  useEffect(registerDropHandlers, []);
  return (
    <div class="columns">
      <div class="stack">
        <div id="source" class="card stack">
          <FilePicker id="training-file" class="drop-zone" onFile={openAnyFile}>
            <strong>Drop a table</strong> or choose one
            <small class="muted">CSV, xlsx, Parquet, Arrow, JSON Lines, ARFF</small>
          </FilePicker>
          <div class="row" role="group" aria-label="Samples">
            <span class="muted">Or try</span>
            {Object.entries(SAMPLES).map(([name, text]) => (
              <button type="button" class="link" onClick={() => openSample(new File([text], `${name}.csv`))}>
                {name}
              </button>
            ))}
          </div>
          <FilePicker id="model-file" class="button" onFile={openModelFile}>
            Open a saved model
          </FilePicker>
          <TrainingOptions />
        </div>
        <FitForm />
      </div>
      <div class="stack">
        <TabStatus />
        <ModelResult />
        <ClassifyPanel />
      </div>
    </div>
  );
}
