import { render } from "preact";
import { createElement, getElement, observeWidth } from "../dom.ts";
import { formatPercent } from "../format.ts";
import { Metrics, Notes } from "../widgets.tsx";
import { HANDLES, PLANE_EXTENT, type Point, PRESETS } from "./gaussians.ts";
import { layOutHandles } from "./handle-layout.ts";
import { CLASS_LABELS, fitModels } from "./models.ts";
import { CLASS_COLORS, createHistogram, createPlanePlot } from "./plots.ts";

const ARROW_KEY_DIRECTIONS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};
const KEY_STEP = 0.15;
/** A handle snaps to the other class's value within this distance. It is less than KEY_STEP, so a key can leave it. */
const SNAP_DISTANCE = 0.12;
const MISSING_DIRECTION_REASONS = {
  fisher: "The classes have the same mean, so J = 0 in every direction, and Fisher’s direction does not exist.",
  principal: "The variance is the same in every direction, so there is no first principal component.",
};

const plane = getElement("plane");
const thresholdSlider = getElement<HTMLInputElement>("threshold");
let gaussians = [...Object.values(PRESETS)[0]];
let animationFrameId = 0;

/** Clamps a position to the plot area. */
function clampToPlane(point: Point): Point {
  return point.map((value) => Math.max(-0.95 * PLANE_EXTENT, Math.min(0.95 * PLANE_EXTENT, value))) as Point;
}

function getUnitsPerPixel(): number {
  return (2 * PLANE_EXTENT) / plane.clientWidth;
}

/** Moves a handle from `origin` by `scale` times `offset`. */
function moveHandle(classIndex: number, name: string, origin: Point, offset: Point, scale: number): void {
  const { getPosition, applyMove } = HANDLES[name];
  const [current, other] = [gaussians[classIndex], gaussians[1 - classIndex]];
  const point = clampToPlane([origin[0] + scale * offset[0], origin[1] + scale * offset[1]]);
  const snapPoint = getPosition(name === "center" ? other : { ...other, center: current.center });
  const isSnapped = Math.hypot(point[0] - snapPoint[0], point[1] - snapPoint[1]) < SNAP_DISTANCE;
  gaussians[classIndex] = applyMove(current, isSnapped ? snapPoint : point);
  scheduleRender();
}

/** A drag is relative to its start, because a handle may be displaced from the position that it edits. */
function createHandleButton(classIndex: number, name: string): HTMLButtonElement {
  const letter = createElement("span", {}, name === "center" ? CLASS_LABELS[classIndex] : "");
  const ariaLabel = `Class ${CLASS_LABELS[classIndex]}: ${name}`;
  const button = createElement("button", { className: `handle ${name}`, ariaLabel }, letter);
  const getPosition = (): Point => clampToPlane(HANDLES[name].getPosition(gaussians[classIndex]));
  button.style.color = CLASS_COLORS[classIndex];
  button.onpointerdown = ({ pointerId, pageX: startX, pageY: startY }) => {
    const origin = getPosition();
    button.setPointerCapture(pointerId);
    button.onpointermove = ({ pageX, pageY }) =>
      moveHandle(classIndex, name, origin, [pageX - startX, startY - pageY], getUnitsPerPixel());
  };
  button.onlostpointercapture = () => (button.onpointermove = null);
  button.onkeydown = (event) => {
    const direction = ARROW_KEY_DIRECTIONS[event.key];
    // With a modifier, an arrow key is a shortcut of the browser.
    if (!direction || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    moveHandle(classIndex, name, getPosition(), direction, KEY_STEP);
  };
  return button;
}

/** The centers come first, so that they are displaced last. */
const handles = Object.keys(HANDLES).flatMap((name) =>
  CLASS_LABELS.map((_, classIndex) => ({ classIndex, name, button: createHandleButton(classIndex, name) })),
);

/** Positions the handles without overlap, and returns a line from each to the position that it edits. */
function positionHandles(): Point[][] {
  const anchors = handles.map(({ classIndex, name }) => ({
    position: HANDLES[name].getPosition(gaussians[classIndex]),
    center: gaussians[classIndex].center,
  }));
  const size = (handles[0].button.offsetWidth + 1) * getUnitsPerPixel();
  return layOutHandles(anchors, size, PLANE_EXTENT).map(([x, y], index) => {
    handles[index].button.style.left = `${50 + (50 * x) / PLANE_EXTENT}%`;
    handles[index].button.style.top = `${50 - (50 * y) / PLANE_EXTENT}%`;
    return [anchors[index].position, [x, y]];
  });
}

function renderTab(): void {
  if (plane.clientWidth === 0) return;
  const threshold = thresholdSlider.valueAsNumber;
  const models = fitModels(gaussians, threshold);
  getElement("plane-plot").replaceChildren(createPlanePlot(gaussians, models, positionHandles(), plane.clientWidth));
  getElement("threshold-value").textContent = threshold.toFixed(1);
  const classifiers = Object.entries({ LDA: models.lda, QDA: models.qda });
  const accuracies = classifiers.map(([name, { accuracy }]) => [`${name} accuracy`, formatPercent(accuracy)]);
  render(<Metrics values={Object.fromEntries(accuracies)} />, getElement("accuracies"));
  const notes = classifiers.flatMap(([name, { absenceReason }]) => (absenceReason ? `${name} ${absenceReason}` : []));
  render(<Notes notes={notes} />, getElement("learn-notes"));
  for (const name of ["fisher", "principal"] as const) {
    const [direction, container] = [models[name], getElement(`${name}-histogram`)];
    container.replaceChildren(
      direction
        ? createHistogram(direction, models.labels, `var(--${name})`, container.clientWidth)
        : createElement("p", { className: "muted" }, MISSING_DIRECTION_REASONS[name]),
    );
    getElement(`${name}-criterion`).textContent = direction ? `J = ${direction.criterion.toFixed(2)}` : "";
  }
}

/** Coalesces all changes before the next animation frame into one render. */
function scheduleRender(): void {
  cancelAnimationFrame(animationFrameId);
  animationFrameId = requestAnimationFrame(renderTab);
}

/** Registers the event handlers of the Learn tab. */
export function initializeLearnTab(): void {
  plane.append(...handles.toSorted((a, b) => a.classIndex - b.classIndex).map(({ button }) => button));
  thresholdSlider.oninput = scheduleRender;
  for (const [name, preset] of Object.entries(PRESETS)) {
    const onclick = (): void => {
      gaussians = [...preset];
      thresholdSlider.value = "0";
      scheduleRender();
    };
    getElement("presets").append(createElement("button", { onclick }, name));
  }
  observeWidth(plane, renderTab);
}
