import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { formatList, formatNumber, formatPercent } from "../../format.ts";
import { JobStatus } from "../../jobs/status.tsx";
import { Download, Metrics, Notes, useObjectUrl } from "../../widgets.tsx";
import {
  createDownloadName,
  decisionJob,
  fitJob,
  labelColumn,
  labelWarning,
  modelBlob,
  modelSummary,
  reportJob,
  savedModelFile,
  training,
} from "../state.ts";
import { isClassText } from "../suggestions.ts";
import type { HeldOutSummary } from "../tasks/fit.ts";
import type { ModelSummary } from "../tasks/model.ts";
import { CandidateTable } from "./candidates.tsx";
import { DecisionPanel } from "./decision.tsx";
import { ConfusionTable, ProjectionFigure } from "./figures.tsx";

function ModelDownload(): VNode {
  const name = createDownloadName(training.value!.file, "model.json");
  return (
    <>
      <Download blob={modelBlob.value} name={name} text="Download the model" />
      {decisionJob.error.value && <JobStatus job={decisionJob} />}
    </>
  );
}

function Report(): VNode {
  const report = reportJob.result.value;
  const url = useObjectUrl(report);
  const toggleReport = (event: Event): void => {
    if ((event.currentTarget as HTMLDetailsElement).open && reportJob.status.value === "idle") reportJob.start();
  };
  return (
    <details class="card" onToggle={toggleReport}>
      <summary>Full report: tests, loadings and suspect rows</summary>
      <div class="stack">
        <JobStatus job={reportJob} />
        {url && (
          <>
            <div class="row">
              <Download
                blob={report}
                name={createDownloadName(training.value!.file, "report.html")}
                text="Download the report"
              />
            </div>
            {/* Scripts stay disabled. allow-same-origin is required for the report's fragment links. */}
            <iframe key={url} title="The report" sandbox="allow-same-origin" src={url} />
          </>
        )}
      </div>
    </details>
  );
}

function AccuracyRemark({ heldOut, isNested }: { heldOut: HeldOutSummary; isNested: boolean }): VNode {
  const [lower, upper] = heldOut.accuracyInterval.map(formatPercent);
  return (
    <p class="muted">
      Measured on held-out rows{isNested && ", with the comparison of models repeated in each fold"}
      {heldOut.roc && ", under the default decision rule"}. The accuracy's 95% interval is about {lower} to {upper}.
    </p>
  );
}

function ModelCard({ model }: { model: ModelSummary }): VNode {
  const fit = fitJob.result.value;
  const heldOut = fit?.heldOut;
  const card = useRef<HTMLElement>(null);
  // On a narrow viewport the result is below the form.
  useEffect(() => card.current?.querySelector("dl")?.scrollIntoView({ block: "nearest" }), []);
  const absentLabels = labelColumn.value?.values?.filter((text) => !isClassText(text, model.classes)) ?? [];
  const accuracy = heldOut && { [`Accuracy (${heldOut.foldCount}-fold)`]: formatPercent(heldOut.accuracy) };
  return (
    <section id="model" class="card stack" ref={card} aria-label="The model">
      <Metrics
        values={{
          ...accuracy,
          "Balanced accuracy": heldOut && formatPercent(heldOut.balancedAccuracy),
          AUC: heldOut?.auc?.toFixed(3),
          Model: model.kind.toUpperCase(),
          Rows: fit && formatNumber(fit.rowCount),
          Features: formatNumber(model.featureCount),
          Classes: formatNumber(model.classes.length),
        }}
      />
      {heldOut && <AccuracyRemark heldOut={heldOut} isNested={fit.candidates !== undefined} />}
      {labelWarning.value && <p class="warning">{labelWarning.value}</p>}
      {absentLabels.length > 0 && (
        <p class="warning">No row labeled {formatList(absentLabels)} was used, so the model never predicts it.</p>
      )}
      {fit && <ProjectionFigure model={model} caption={getProjectionCaption(model, fit.rowCount)} />}
      {heldOut?.confusion && !heldOut.roc && <ConfusionTable classes={model.classes} confusion={heldOut.confusion} />}
      <Notes notes={model.notes} />
      {fit && (
        <div class="row">
          <ModelDownload />
        </div>
      )}
    </section>
  );
}

function getProjectionCaption({ projection, kind }: ModelSummary, rowCount: number): string {
  const isSampled = (projection?.points.classIndices.length ?? 0) < rowCount;
  const axes = projection?.axisCount === 1 ? "Fisher's only axis" : "Fisher's first two axes";
  return `${isSampled ? "A sample of the training rows" : "The training rows"} on ${axes}${kind === "qda" ? ", from an LDA of the same table" : ""}.`;
}

/** Shows the candidates as soon as they are known, while the validation runs. */
function CandidatePreview(): VNode | null {
  const { status, preview } = fitJob.state.value;
  return status === "running" && preview ? <CandidateTable candidates={preview} /> : null;
}

export function ModelResult(): VNode | null {
  const model = modelSummary.value;
  const { heldOut, candidates } = fitJob.result.value ?? {};
  const roc = heldOut?.roc;
  if (!model) return <CandidatePreview />;
  return (
    <>
      <ModelCard model={model} />
      {candidates && <CandidateTable candidates={candidates} />}
      {roc && <DecisionPanel model={model} roc={roc} />}
      {!savedModelFile.value && <Report />}
    </>
  );
}
