import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatCount } from "../../format.ts";
import { getFitFields } from "../fields.ts";
import {
  candidateColumns,
  fitJob,
  fitRequest,
  isColumnSelected,
  labelWarning,
  nonLabelColumns,
  training,
  trainingDescription,
  updateChoices,
  type TrainingChoices,
} from "../state.ts";
import type { ModelKind } from "../tasks/fit.ts";
import { ColumnList } from "./column-list.tsx";
import { ColumnSelect, FieldList } from "./inputs.tsx";

const KIND_NAMES: Record<ModelKind, string> = { auto: "Automatic", lda: "LDA", qda: "QDA" };

function updateTraining(changes: Partial<TrainingChoices>): void {
  updateChoices(training, changes);
}

function selectColumns(names: string[], isSelected: boolean): void {
  const isSelectedByColumn = new Map(training.value!.isSelectedByColumn);
  for (const name of names) isSelectedByColumn.set(name, isSelected);
  updateTraining({ isSelectedByColumn });
}

function submitForm(event: SubmitEvent): void {
  event.preventDefault();
  // The default kind can change when the row count becomes known, which would stop this run.
  if (trainingDescription.value!.rowCount === undefined) updateTraining({ kind: fitRequest.value!.kind });
  fitJob.start();
}

export function FitForm(): VNode | null {
  // Lists of columns are slow to render, so those in the closed panel are omitted.
  const [areOptionsOpen, setOptionsOpen] = useState(false);
  if (!fitRequest.value) return null;
  const { file, roles, kind } = fitRequest.value;
  const { columns, rowCount } = trainingDescription.value!;
  const { fitTexts = {} } = training.value!;
  const fields = getFitFields(kind);
  const setCount = [...fields.map(({ name }) => fitTexts[name]), roles.groups, roles.weights].filter(Boolean).length;
  return (
    <form id="fit-form" class="card stack" onSubmit={submitForm}>
      <h3>{`${file.name}: ${rowCount === undefined ? "first rows" : formatCount(rowCount, "row")}`}</h3>
      <ColumnSelect
        label="Label"
        columns={columns}
        value={roles.label}
        onChange={(label) => updateTraining({ label })}
      />
      {labelWarning.value && <p class="warning">{labelWarning.value}</p>}
      <ColumnList
        columns={candidateColumns.value}
        selectedCount={roles.columns!.length}
        isColumnSelected={isColumnSelected.value}
        onChange={selectColumns}
      />
      <fieldset class="row">
        <legend>Model</legend>
        {Object.entries(KIND_NAMES).map(([value, text]) => (
          <label class="option">
            <input
              type="radio"
              name="kind"
              checked={value === kind}
              onChange={() => updateTraining({ kind: value as ModelKind })}
            />
            {text}
          </label>
        ))}
      </fieldset>
      <details open={areOptionsOpen} onToggle={(event) => setOptionsOpen(event.currentTarget.open)}>
        <summary>Fit options{setCount > 0 && ` (${setCount} set)`}</summary>
        <div class="stack">
          {areOptionsOpen &&
            (["groups", "weights"] as const).map((role) => (
              <ColumnSelect
                label={role}
                columns={nonLabelColumns.value}
                value={roles[role]}
                emptyText={role === "groups" ? "none: rows are independent" : "none: each row counts once"}
                onChange={(name) => updateTraining({ [role]: name })}
              />
            ))}
          <FieldList fields={fields} texts={fitTexts} onChange={(texts) => updateTraining({ fitTexts: texts })} />
        </div>
      </details>
      <button class="primary">Analyze</button>
    </form>
  );
}
