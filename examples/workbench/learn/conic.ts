// The curve on which a quadratic function of the plane equals a threshold.
import type { Point } from "./gaussians.ts";

/** f(x, y) = xx·x² + xy·x·y + yy·y² + x·x + y·y + constant. */
export type Quadratic = Record<"xx" | "xy" | "yy" | "x" | "y" | "constant", number>;

/** A coefficient below this is rounding error. The handles cannot make one between this and about 1e-6. */
const TOLERANCE = 1e-9;
const SEGMENT_COUNT = 160;

function roundToZero(value: number): number {
  return Math.abs(value) < TOLERANCE ? 0 : value;
}

/** Returns the coefficients of a quadratic function from its values at six points. */
export function fitQuadratic(evaluate: (points: Point[]) => ArrayLike<number>): Quadratic {
  // prettier-ignore
  const [origin, right, left, up, down, corner] = Array.from(evaluate([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1], [1, 1]]));
  return {
    xx: roundToZero((right + left) / 2 - origin),
    xy: roundToZero(corner - right - up + origin),
    yy: roundToZero((up + down) / 2 - origin),
    x: roundToZero((right - left) / 2),
    y: roundToZero((up - down) / 2),
    constant: roundToZero(origin),
  };
}

export function evaluateQuadratic(f: Quadratic, [x, y]: Point): number {
  return f.xx * x * x + f.xy * x * y + f.yy * y * y + f.x * x + f.y * y + f.constant;
}

/** f on its principal axes: a·u² + b·v² + d·u + e·v + constant, where |b| ≥ |a|. If f is linear, v is its gradient. */
function rotateToAxes(f: Quadratic): { a: number; b: number; d: number; e: number; toPlane(point: Point): Point } {
  const isLinear = f.xx === 0 && f.xy === 0 && f.yy === 0;
  const sign = f.xx + f.yy < 0 ? -1 : 1;
  const angle = isLinear ? Math.atan2(f.y, f.x) : Math.atan2(sign * f.xy, sign * (f.xx - f.yy)) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const b = f.xx * cos * cos + f.xy * cos * sin + f.yy * sin * sin;
  return {
    a: roundToZero(f.xx + f.yy - b),
    b,
    d: roundToZero(f.y * cos - f.x * sin),
    e: f.x * cos + f.y * sin,
    toPlane: ([u, v]) => [v * cos - u * sin, v * sin + u * cos],
  };
}

/** Returns the infimum and the supremum of f over the whole plane. */
export function findRange(f: Quadratic): [minimum: number, maximum: number] {
  const { a, b, d, e } = rotateToAxes(f);
  const [minimum, maximum] = [-1, 1].map((direction) => {
    const findExtreme = (square: number, linear: number): number => {
      if (square === 0 && linear === 0) return 0;
      return square * direction < 0 ? -(linear * linear) / (4 * square) : direction * Infinity;
    };
    return f.constant + findExtreme(a, d) + findExtreme(b, e);
  });
  return [minimum, maximum];
}

/** Returns the real roots of a·t² + b·t + c, without cancellation. */
function solveQuadratic(a: number, b: number, c: number, discriminant: number = b * b - 4 * a * c): number[] {
  const q = -(b + (b < 0 ? -1 : 1) * Math.sqrt(discriminant)) / 2;
  return [q / a, q === 0 ? q / a : c / q].filter(Number.isFinite);
}

/** Returns the parts of a polyline that are inside the square [−extent, extent]², by Liang and Barsky's method. */
function clipPolyline(points: Point[], extent: number): Point[][] {
  const parts: Point[][] = [];
  let isContinued = false;
  for (let i = 1; i < points.length; i++) {
    const [start, end] = [points[i - 1], points[i]];
    let [entry, exit] = [0, 1];
    for (const axis of [0, 1]) {
      const limits = [-extent, extent].map((edge) => (edge - start[axis]) / (end[axis] - start[axis]));
      [entry, exit] = [Math.max(entry, Math.min(...limits)), Math.min(exit, Math.max(...limits))];
    }
    const interpolate = (t: number): Point => start.map((value, axis) => value + t * (end[axis] - value)) as Point;
    if (entry < exit && !isContinued) parts.push([interpolate(entry)]);
    if (entry < exit) parts.at(-1)!.push(interpolate(exit));
    isContinued = entry < exit && exit === 1;
  }
  return parts;
}

/** Returns the curve f = threshold inside the square [−extent, extent]², as polylines. */
export function traceConic(f: Quadratic, threshold: number, extent: number): Point[][] {
  const { a, b, d, e, toPlane } = rotateToAxes(f);
  const constant = f.constant - threshold;
  // For each u, the curve has the roots v of a quadratic. Its discriminant is a quadratic in u.
  const getDiscriminant = (u: number): number => e * e - 4 * b * ((a * u + d) * u + constant);
  const limit = 1.5 * extent;
  const turningPoints = solveQuadratic(-4 * b * a, -4 * b * d, e * e - 4 * b * constant);
  const breakpoints = [-limit, ...turningPoints.filter((u) => Math.abs(u) < limit).sort((p, q) => p - q), limit];
  return breakpoints.slice(1).flatMap((end, index) => {
    const start = breakpoints[index];
    if (!(getDiscriminant((start + end) / 2) > 0)) return [];
    // Cosine spacing is dense at the turning points, where v changes as a square root.
    const rootsByStep = Array.from({ length: SEGMENT_COUNT + 1 }, (_, step) => {
      const u = start + ((end - start) * (1 - Math.cos((step * Math.PI) / SEGMENT_COUNT))) / 2;
      const roots = solveQuadratic(b, e, (a * u + d) * u + constant, Math.max(0, getDiscriminant(u)));
      return roots.sort((p, q) => p - q).map((v) => toPlane([u, v]));
    });
    return rootsByStep[0].flatMap((_, branch) =>
      clipPolyline(
        rootsByStep.map((roots) => roots[branch]),
        extent,
      ),
    );
  });
}
