import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatNumber } from "../../format.ts";
import type { Column } from "../tasks/describe.ts";
import { filterColumns, formatColumnName } from "./inputs.tsx";

const PAGE_SIZE = 30;
/** A shorter list needs no filter. */
const MIN_FILTERED_COLUMN_COUNT = 10;

interface ColumnListProps {
  columns: readonly Column[];
  selectedCount: number;
  isColumnSelected(column: Column): boolean;
  onChange(names: string[], isSelected: boolean): void;
}

/** Checkboxes that are one Tab stop; the arrow keys move among them. All and None apply to the filter's matches. */
export function ColumnList({ columns, selectedCount, isColumnSelected, onChange }: ColumnListProps): VNode {
  const [query, setQuery] = useState("");
  const [maxListedCount, setMaxListedCount] = useState(PAGE_SIZE);
  const [activeIndex, setActiveIndex] = useState(0);
  const matches = useMemo(() => filterColumns(columns, query), [columns, query]);
  const listed = matches.slice(0, maxListedCount);
  const selectMatches = (isSelected: boolean): void =>
    onChange(
      matches.map(({ name }) => name),
      isSelected,
    );

  function moveFocus(event: KeyboardEvent): void {
    const index = { ArrowUp: activeIndex - 1, ArrowDown: activeIndex + 1, Home: 0, End: listed.length - 1 }[event.key];
    if (index === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    (event.currentTarget as HTMLElement).querySelectorAll("input")[index]?.focus();
  }

  // Scrolling, by any means, lists more columns.
  function extendList({ currentTarget: list }: { currentTarget: HTMLElement }): void {
    if (list.scrollTop + 2 * list.clientHeight > list.scrollHeight) setMaxListedCount(listed.length + PAGE_SIZE);
  }

  function handleQuery({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    setQuery(input.value);
    setMaxListedCount(PAGE_SIZE);
  }

  return (
    <fieldset class="stack tight">
      <legend>
        Columns{" "}
        <span class="muted">{`${formatNumber(selectedCount)} of ${formatNumber(columns.length)} selected`}</span>
      </legend>
      <div class="row nowrap">
        {(columns.length >= MIN_FILTERED_COLUMN_COUNT || query !== "") && (
          <input
            type="search"
            aria-label="Filter the columns"
            placeholder="Filter"
            value={query}
            onInput={handleQuery}
          />
        )}
        <button type="button" onClick={() => selectMatches(true)}>
          All
        </button>
        <button type="button" onClick={() => selectMatches(false)}>
          None
        </button>
      </div>
      <p class="muted" role="status">
        {query && `${formatNumber(matches.length)} matching. All and None apply to them.`}
      </p>
      <div id="column-list" key={query} onKeyDown={moveFocus} onScroll={extendList}>
        {listed.map((column, index) => (
          <label class="option">
            <input
              type="checkbox"
              checked={isColumnSelected(column)}
              tabIndex={index === Math.min(activeIndex, listed.length - 1) ? 0 : -1}
              onFocus={() => setActiveIndex(index)}
              onChange={(event) => onChange([column.name], event.currentTarget.checked)}
            />
            <span>
              {formatColumnName(column.name)} {column.leftOut && <small class="muted">({column.leftOut})</small>}
            </span>
          </label>
        ))}
      </div>
    </fieldset>
  );
}
