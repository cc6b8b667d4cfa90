// Components that more than one part of the page uses.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { observeWidth } from "./dom.ts";

/** A list of named values. An undefined value is omitted. */
export function Metrics({ values }: { values: Record<string, string | undefined> }): VNode {
  return (
    <dl class="metrics">
      {Object.entries(values).map(
        ([name, value]) =>
          value !== undefined && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Notes({ notes }: { notes: readonly string[] }): VNode | null {
  if (notes.length === 0) return null;
  return (
    <ul class="notes muted">
      {notes.map((note) => (
        <li>{note}</li>
      ))}
    </ul>
  );
}

/** A table that scrolls horizontally, also by keyboard, where it is wider than its container. */
export function Table({ caption, children }: { caption: string; children: ComponentChildren }): VNode {
  return (
    <div class="table" role="group" aria-label={caption} tabIndex={0}>
      <table>
        <caption>{caption}</caption>
        {children}
      </table>
    </div>
  );
}

interface ChartProps {
  /** Returns a plot of `width` pixels, so that its text has the same size on every screen. */
  draw(width: number): Element;
  /** The values that `draw` reads. */
  dependencies: unknown[];
}

/** Draws each plot in a task of its own, so that several plots do not block input together. */
export function Chart({ draw, dependencies }: ChartProps): VNode {
  const container = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useEffect(() => observeWidth(container.current!, setWidth), []);
  useLayoutEffect(() => {
    const timeoutId = setTimeout(() => width > 0 && container.current?.replaceChildren(draw(width)));
    return () => clearTimeout(timeoutId);
  }, [width, ...dependencies]);
  return <div class="chart" ref={container} />;
}

/** Returns a URL of `blob` that is valid while the component shows it. */
export function useObjectUrl(blob: Blob | undefined): string | undefined {
  const url = useMemo(() => blob && URL.createObjectURL(blob), [blob]);
  useEffect(() => () => url && URL.revokeObjectURL(url), [url]);
  return url;
}

/** A download link, which is disabled while `blob` is undefined. */
export function Download({ blob, name, text }: { blob: Blob | undefined; name: string; text: string }): VNode {
  const url = useObjectUrl(blob);
  return (
    <a class="button" role="link" href={url} download={name} aria-disabled={!url}>
      {text}
    </a>
  );
}
