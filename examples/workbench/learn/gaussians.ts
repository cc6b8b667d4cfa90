// Two bivariate Gaussian classes, and the drag handles that edit their parameters.

export type Point = [x: number, y: number];

/** A Gaussian class. `angle` is that of its first axis; `length` and `width` are standard deviations. */
export interface Gaussian {
  center: Point;
  angle: number;
  length: number;
  width: number;
}

/** Both axes span [−PLANE_EXTENT, PLANE_EXTENT]. */
export const PLANE_EXTENT = 5;

/** The preset class pairs. The first is the default. */
export const PRESETS: Record<string, [Gaussian, Gaussian]> = {
  Parallel: [
    { center: [-0.95, 0.3], angle: 0.7, length: 1.7, width: 0.34 },
    { center: [0.95, -0.3], angle: 0.7, length: 1.7, width: 0.41 },
  ],
  Crossed: [
    { center: [-0.9, 0.3], angle: 0.9, length: 1.6, width: 0.45 },
    { center: [0.9, -0.3], angle: -0.4, length: 1.6, width: 0.45 },
  ],
  Nested: [
    { center: [-0.6, 0.3], angle: 1.2, length: 0.6, width: 0.45 },
    { center: [0.4, -0.2], angle: 0.2, length: 1.9, width: 1.5 },
  ],
};

const POINT_COUNT = 200;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/**
 * A fixed low-discrepancy sample, so that the points move continuously with a handle. Its mean is 0 and its covariance
 * is the identity, to rounding, so a class's sample has exactly the moments that its handles show.
 */
const STANDARD_NORMAL_POINTS = standardizePoints(
  Array.from({ length: POINT_COUNT }, (_, i): Point => {
    const radius = Math.sqrt(-2 * Math.log((i + 0.5) / POINT_COUNT));
    return [radius * Math.cos(i * GOLDEN_ANGLE), radius * Math.sin(i * GOLDEN_ANGLE)];
  }),
);

/** Centers the coordinates, and orthonormalizes them by Gram-Schmidt. */
function standardizePoints(points: Point[]): Point[] {
  const computeMeanProduct = (a: number[], b: number[]): number =>
    a.reduce((sum, value, i) => sum + value * b[i], 0) / a.length;
  const basis = [points.map(() => 1)];
  for (const axis of [0, 1]) {
    const residuals = basis.reduce(
      (values, vector) => {
        const weight = computeMeanProduct(values, vector);
        return values.map((value, i) => value - weight * vector[i]);
      },
      points.map((point) => point[axis]),
    );
    const deviation = Math.sqrt(computeMeanProduct(residuals, residuals));
    basis.push(residuals.map((value) => value / deviation));
  }
  return points.map((_, i) => [basis[1][i], basis[2][i]]);
}

function transformPoint({ center: [x, y], angle, length, width }: Gaussian, [u, v]: Point): Point {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [x + u * length * cos - v * width * sin, y + u * length * sin + v * width * cos];
}

/** Returns POINT_COUNT points distributed as `gaussian`. */
export function generatePoints(gaussian: Gaussian): Point[] {
  return STANDARD_NORMAL_POINTS.map((point) => transformPoint(gaussian, point));
}

/** The distance from the center to an axis handle, in standard deviations. */
const HANDLE_DISTANCE = 2;
const MIN_STANDARD_DEVIATION = 0.15;

/** Returns the vertices of the ellipse through the axis handles. */
export function computeEllipse(gaussian: Gaussian): Point[] {
  const angles = Array.from({ length: 61 }, (_, i) => (i * Math.PI) / 30);
  return angles.map((angle) =>
    transformPoint(gaussian, [HANDLE_DISTANCE * Math.cos(angle), HANDLE_DISTANCE * Math.sin(angle)]),
  );
}

/** Maps a Gaussian to a handle's position, and a new position to an updated Gaussian. */
export interface Handle {
  getPosition(gaussian: Gaussian): Point;
  applyMove(gaussian: Gaussian, position: Point): Gaussian;
}

function createAxisHandle(axis: "length" | "width"): Handle {
  return {
    getPosition: (gaussian) =>
      transformPoint(gaussian, axis === "length" ? [HANDLE_DISTANCE, 0] : [0, HANDLE_DISTANCE]),
    applyMove(gaussian, [x, y]) {
      const [dx, dy] = [x - gaussian.center[0], y - gaussian.center[1]];
      const angle = Math.atan2(dy, dx) - (axis === "length" ? 0 : Math.PI / 2);
      return { ...gaussian, angle, [axis]: Math.max(MIN_STANDARD_DEVIATION, Math.hypot(dx, dy) / HANDLE_DISTANCE) };
    },
  };
}

/** The three handles of a class, keyed by name. */
export const HANDLES: Record<string, Handle> = {
  center: { getPosition: ({ center }) => center, applyMove: (gaussian, center) => ({ ...gaussian, center }) },
  length: createAxisHandle("length"),
  width: createAxisHandle("width"),
};
