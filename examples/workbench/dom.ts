/** Returns the element with the given `id`. */
export function getElement<ElementType extends HTMLElement = HTMLElement>(id: string): ElementType {
  return document.getElementById(id) as ElementType;
}

/** Creates an element. String children become text nodes and are never parsed as HTML. */
export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Calls `onChange` whenever the element is shown or changes its width. Returns a function that stops observing. */
export function observeWidth(element: HTMLElement, onChange: (width: number) => void): () => void {
  let width = 0;
  const observer = new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    if (width > 0) requestAnimationFrame(() => onChange(width));
  });
  observer.observe(element);
  return () => observer.disconnect();
}
