// The form controls that the training file and the second file share.
import type { ReadonlySignal, Signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { JobError } from "../../jobs/messages.ts";
import type { Field, FieldTexts } from "../fields.ts";
import { updateChoices, type FileChoices } from "../state.ts";
import type { Column } from "../tasks/describe.ts";

/** A longer list of options is slow to render, and to choose from. */
const MAX_OPTION_COUNT = 100;

interface FilePickerProps {
  id: string;
  class: "drop-zone" | "button";
  onFile(file: File): void;
  children: ComponentChildren;
}

/** A file input that also takes a dropped file. */
export function FilePicker({ id, class: className, onFile, children }: FilePickerProps): VNode {
  const [isHighlighted, setHighlighted] = useState(false);
  const handleChange = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    if (input.files?.[0]) onFile(input.files[0]);
    // Selecting the same file again must fire another change event.
    input.value = "";
  };
  const handleDrop = (event: DragEvent): void => {
    event.preventDefault();
    setHighlighted(false);
    if (event.dataTransfer?.files[0]) onFile(event.dataTransfer.files[0]);
  };
  return (
    <label
      class={`${className} file-picker${isHighlighted ? " highlighted" : ""}`}
      onDragOver={() => setHighlighted(true)}
      onDragLeave={() => setHighlighted(false)}
      onDrop={handleDrop}
    >
      {children}
      <input id={id} type="file" onChange={handleChange} />
    </label>
  );
}

interface FieldListProps {
  fields: readonly Field[];
  texts: FieldTexts;
  onChange(texts: FieldTexts): void;
}

export function FieldList({ fields, texts, onChange }: FieldListProps): VNode {
  const renderField = ({ name, hint, placeholder, choices }: Field): VNode => {
    const attributes = {
      name,
      value: texts[name] ?? "",
      onInput: (event: Event) => onChange({ ...texts, [name]: (event.target as HTMLInputElement).value }),
    };
    return (
      <label key={name}>
        <span>
          {name} <small class="muted">{hint}</small>
        </span>
        {choices ? (
          <select {...attributes}>
            <option value="">{placeholder}</option>
            {Object.entries(choices).map(([value, text]) => (
              <option value={value}>{text}</option>
            ))}
          </select>
        ) : (
          <input type="text" placeholder={placeholder} autocomplete="off" autocapitalize="off" {...attributes} />
        )}
      </label>
    );
  };
  return <div class="fields">{fields.map(renderField)}</div>;
}

interface ReadingOptionsProps {
  choices: Signal<FileChoices | undefined>;
  fields: readonly Field[];
  /** The errors of the jobs that read the file. One about a line or an option opens the panel. */
  errors: ReadonlySignal<JobError | undefined>[];
  children?: ComponentChildren;
}

export function ReadingOptions({ choices, fields, errors, children }: ReadingOptionsProps): VNode {
  const panel = useRef<HTMLDetailsElement>(null);
  const [isOpen, setOpen] = useState(false);
  const { readingTexts } = choices.value!;
  const details = errors.map((error) => error.value?.details).find(Boolean);
  useEffect(() => {
    if (details?.line !== undefined || fields.some(({ name }) => name === details?.parameter))
      panel.current!.open = true;
  }, [details]);
  const setCount = Object.values(readingTexts).filter(Boolean).length;
  return (
    <details ref={panel} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Reading options{setCount > 0 && ` (${setCount} set)`}</summary>
      <div class="stack">
        <FieldList
          fields={fields}
          texts={readingTexts}
          onChange={(texts) => updateChoices(choices, { readingTexts: texts })}
        />
        {isOpen && children}
      </div>
    </details>
  );
}

export function formatColumnName(name: string): string {
  return name || "(unnamed)";
}

interface ColumnSelectProps {
  label: string;
  columns: readonly Column[];
  value: string | undefined;
  /** The text of the option that selects no column. Without it, a column is required. */
  emptyText?: string;
  onChange(name: string | undefined): void;
}

/** In a wide table, it lists the columns that could be categorical and those at both ends, and has a search field. */
export function ColumnSelect({ label, columns, value, emptyText, onChange }: ColumnSelectProps): VNode {
  const [query, setQuery] = useState("");
  const isWide = columns.length > MAX_OPTION_COUNT;
  const findLikelyColumns = (): Column[] =>
    query
      ? filterColumns(columns, query)
      : [...columns.slice(0, 10), ...columns.slice(-10), ...columns.filter(({ values }) => values)];
  const listedNames = useMemo(
    () => (isWide ? findLikelyColumns().slice(0, MAX_OPTION_COUNT) : columns).map(({ name }) => name),
    [columns, query],
  );
  const names = [...new Set(value === undefined ? listedNames : [...listedNames, value])];
  const options = emptyText === undefined ? names : [undefined, ...names];
  return (
    <div class="column-select">
      <label>
        {label}
        <select
          value={options.indexOf(value)}
          onChange={(event) => onChange(options[event.currentTarget.selectedIndex])}
        >
          {options.map((name, index) => (
            <option value={index}>{name === undefined ? emptyText : formatColumnName(name)}</option>
          ))}
        </select>
      </label>
      {isWide && (
        <input
          type="search"
          aria-label={`Find a column for ${label}`}
          placeholder="Find a column"
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      )}
    </div>
  );
}

export function filterColumns(columns: readonly Column[], query: string): Column[] {
  const text = query.trim().toLowerCase();
  return columns.filter(({ name }) => name.toLowerCase().includes(text));
}

interface ColumnPickerProps {
  label: string;
  columns: readonly Column[];
  names: readonly string[];
  onChange(names: string[]): void;
}

/** Selects a few columns, in order. */
export function ColumnPicker({ label, columns, names, onChange }: ColumnPickerProps): VNode {
  const container = useRef<HTMLDivElement>(null);
  const removeName = (name: string): void => {
    container.current!.querySelector("select")!.focus();
    onChange(names.filter((other) => other !== name));
  };
  return (
    <div class="column-picker" ref={container}>
      <ColumnSelect
        label={label}
        columns={columns.filter(({ name }) => !names.includes(name))}
        value={undefined}
        emptyText="Add a column"
        onChange={(name) => name !== undefined && onChange([...names, name])}
      />
      <div class="row">
        {names.map((name) => (
          <button
            type="button"
            class="chip"
            aria-label={`Remove ${formatColumnName(name)}`}
            onClick={() => removeName(name)}
          >
            {formatColumnName(name)} ×
          </button>
        ))}
      </div>
    </div>
  );
}
