import type { VNode } from "preact";
import { formatNumber, formatPercent } from "../../format.ts";
import { JobStatus } from "../../jobs/status.tsx";
import { Download, Metrics, Notes } from "../../widgets.tsx";
import { FILE_FIELDS } from "../fields.ts";
import {
  classifyJob,
  createDownloadName,
  describeScoringJob,
  modelSummary,
  scoring,
  scoringSettings,
  selectedRow,
  training,
  updateChoices,
} from "../state.ts";
import type { ModelSummary } from "../tasks/model.ts";
import { ProjectionFigure } from "./figures.tsx";
import { ColumnPicker, ColumnSelect, FilePicker, ReadingOptions } from "./inputs.tsx";
import { PredictionTable, RowExplanationPanel } from "./predictions.tsx";

function ScoringForm({ model }: { model: ModelSummary }): VNode | null {
  if (!scoringSettings.value) return null;
  const { label, predictOptions } = scoringSettings.value;
  const { columns } = describeScoringJob.result.value!;
  return (
    <>
      <div class="split">
        <ColumnPicker
          label="Id columns"
          columns={columns}
          names={predictOptions.id!}
          onChange={(id) => updateChoices(scoring, { id })}
        />
        <ColumnSelect
          label="True classes"
          columns={columns}
          value={label}
          emptyText="none"
          onChange={(name) => updateChoices(scoring, { label: name ?? null })}
        />
      </div>
      {!model.inputColumns && (
        <ColumnPicker
          label="columns: the model's inputs, in order"
          columns={columns}
          names={predictOptions.columns ?? []}
          onChange={(names) => updateChoices(scoring, { columns: names })}
        />
      )}
      <label class="option">
        <input
          type="checkbox"
          checked={predictOptions.partial ?? false}
          onChange={(event) => updateChoices(scoring, { partial: event.currentTarget.checked })}
        />
        Classify incomplete rows from their other cells
      </label>
    </>
  );
}

function ClassificationResult({ model }: { model: ModelSummary }): VNode | null {
  const classification = classifyJob.result.value;
  if (!classification) return null;
  const { csv, rows, predictedCount, agreement, notes } = classification;
  const { file } = scoring.value!;
  const correctCount = agreement ? agreement.comparedCount - agreement.misclassifiedRows.length : 0;
  const accuracy = agreement?.comparedCount && {
    [`Accuracy (${formatNumber(correctCount)} of ${formatNumber(agreement.comparedCount)})`]: formatPercent(
      correctCount / agreement.comparedCount,
    ),
  };
  const remarks = [
    ...(accuracy && file === training.value?.file
      ? ["The model was fitted on these rows, so this accuracy is optimistic."]
      : []),
    ...(!model.projection && !training.value
      ? ["The saved model has no Fisher axes, so the rows are not plotted."]
      : []),
  ];
  const background = training.value
    ? ", over the training rows"
    : model.projection?.points.classIndices.length
      ? ", over the class means"
      : "";
  return (
    <>
      <Metrics
        values={{
          ...accuracy,
          "Rows classified": `${formatNumber(predictedCount)} of ${formatNumber(rows.lines.length)}`,
        }}
      />
      <Notes notes={[...notes, ...remarks]} />
      <div class="row">
        <Download blob={csv} name={createDownloadName(file, "predictions.csv")} text="Download the predictions" />
      </div>
      <PredictionTable
        model={model}
        classification={classification}
        idNames={scoringSettings.value!.predictOptions.id!}
      />
      <RowExplanationPanel rows={rows} />
      <ProjectionFigure
        model={model}
        newRows={rows}
        selectedRow={selectedRow.value}
        caption={`The complete rows of ${file.name} (at most 1,000), outlined and by predicted class${background}.`}
      />
    </>
  );
}

function ScoringStatus(): VNode {
  return <JobStatus job={describeScoringJob.result.value ? classifyJob : describeScoringJob} />;
}

export function ClassifyPanel(): VNode | null {
  const model = modelSummary.value;
  if (!model) return null;
  const trainingChoices = training.value;
  const classifyTrainingFile = (): void => {
    scoring.value = { file: trainingChoices!.file, readingTexts: trainingChoices!.readingTexts };
  };
  return (
    <section id="classify" class="card stack" aria-labelledby="classify-title">
      <h3 id="classify-title">Classify {scoring.value?.file.name ?? "new rows"}</h3>
      <FilePicker id="scoring-file" class="drop-zone" onFile={(file) => (scoring.value = { file, readingTexts: {} })}>
        <strong>Drop a file to classify</strong> or choose one
      </FilePicker>
      {trainingChoices && (
        <div class="row">
          <button type="button" onClick={classifyTrainingFile}>
            Classify the training file
          </button>
        </div>
      )}
      {scoring.value && (
        <>
          <ReadingOptions
            choices={scoring}
            fields={FILE_FIELDS}
            errors={[describeScoringJob.error, classifyJob.error]}
          />
          <ScoringForm model={model} />
          <ScoringStatus />
          <ClassificationResult model={model} />
        </>
      )}
    </section>
  );
}
