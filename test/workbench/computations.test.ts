// The workbench's computations that need no browser.
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { computeConfusion, sampleRocCurve } from "../../examples/workbench/analyze/roc.ts";
import { formatPercent } from "../../examples/workbench/format.ts";
import { evaluateQuadratic, findRange, fitQuadratic, traceConic } from "../../examples/workbench/learn/conic.ts";
import { generatePoints } from "../../examples/workbench/learn/gaussians.ts";
import { layOutHandles } from "../../examples/workbench/learn/handle-layout.ts";

const SETTINGS = { seed: 1, numRuns: 150 };
const ZERO = { xx: 0, xy: 0, yy: 0, x: 0, y: 0, constant: 0 };

describe("conics", () => {
  test.each([
    ["a circle", { xx: 1, yy: 1 }, 4, 4 * Math.PI],
    ["a vertical line", { x: 2 }, 1, 10],
    ["a horizontal line", { y: -1 }, 1, 10],
    ["two parallel lines", { xx: 1 }, 1, 20],
    ["two crossing lines", { xx: 1, yy: -1 }, 0, 20 * Math.SQRT2],
    ["a parabola", { xx: 1, y: -1 }, 4, 3 * Math.sqrt(37) + Math.asinh(6) / 2],
    ["a nearly straight parabola", { yy: 1e-7, x: 1 }, 1, 10],
    ["a circle outside the square", { xx: 1, yy: 1 }, 51, 0],
    ["a constant", {}, 0, 0],
  ])("%s has its length", (_name, coefficients, threshold, expected) => {
    const segmentLengths = traceConic({ ...ZERO, ...coefficients }, threshold, 5).flatMap((points) =>
      points.slice(1).map(([x, y], i) => Math.hypot(x - points[i][0], y - points[i][1])),
    );
    expect(segmentLengths.reduce((sum, length) => sum + length, 0)).toBeCloseTo(expected, 1);
  });

  test("a curve exists if the sign changes, its points solve the equation, and the range bounds the values", async () => {
    const coefficient = fc.oneof(
      fc.constant(0),
      fc.integer({ min: -300, max: 300 }).map((value) => value / 100),
    );
    const quadratics = fc.record(Object.fromEntries(Object.keys(ZERO).map((name) => [name, coefficient])));
    const grid = Array.from({ length: 400 }, (_, i) => [(i % 20) / 2 - 4.75, Math.floor(i / 20) / 2 - 4.75]);
    const property = fc.property(quadratics, (f) => {
      const values = grid.map((point) => evaluateQuadratic(f, point));
      const polylines = traceConic(f, 0.123, 5);
      if (Math.min(...values) < 0.123 && Math.max(...values) > 0.123) expect(polylines.length).toBeGreaterThan(0);
      const residuals = polylines
        .flatMap((points) => points.slice(1, -1))
        .map((point) => evaluateQuadratic(f, point) - 0.123);
      expect(Math.max(0, ...residuals.map(Math.abs))).toBeLessThan(1e-6);
      const [minimum, maximum] = findRange(f);
      expect(Math.min(...values)).toBeGreaterThanOrEqual(minimum - 1e-9);
      expect(Math.max(...values)).toBeLessThanOrEqual(maximum + 1e-9);
    });
    await fc.assert(property, SETTINGS);
  });

  test("coefficients are recovered from values, without rounding noise", () => {
    const f = { xx: 1, xy: -2, yy: 3, x: 0.5, y: -4, constant: 7 };
    expect(fitQuadratic((points) => points.map((point) => evaluateQuadratic(f, point)))).toEqual(f);
    expect(fitQuadratic((points) => points.map((_, i) => 1e-14 * Math.sin(i)))).toEqual(ZERO);
    expect(findRange({ ...ZERO, xx: 1, yy: 2, x: -2 })).toEqual([-1, Infinity]);
  });
});

test("a class's sample has the moments of its handles", () => {
  const points = generatePoints({ center: [1, -2], angle: 0, length: 3, width: 0.5 }).map(([x, y]) => [x - 1, y + 2]);
  const terms = points.map(([x, y]) => [x, y, x * x, x * y, y * y]);
  [0, 0, 9, 0, 0.25].forEach((expected, j) =>
    expect(terms.reduce((sum, row) => sum + row[j], 0) / points.length).toBeCloseTo(expected, 12),
  );
});

test("handles stay inside the plane and never overlap", async () => {
  const coordinate = fc.oneof(fc.constantFrom(-6, 0, 5), fc.double({ min: -7, max: 7, noNaN: true }));
  const point = fc.tuple(coordinate, coordinate);
  const anchorLists = fc.array(fc.record({ position: point, center: point }), { minLength: 6, maxLength: 6 });
  const property = fc.property(anchorLists, (anchors) => {
    const positions = layOutHandles(anchors, 1.2, 5);
    expect(Math.max(...positions.flat().map(Math.abs))).toBeLessThanOrEqual(4.4);
    for (const [index, [x, y]] of positions.entries())
      for (const other of positions.slice(0, index))
        expect(Math.max(Math.abs(x - other[0]), Math.abs(y - other[1]))).toBeGreaterThanOrEqual(1.2);
  });
  await fc.assert(property, SETTINGS);
});

test("a score equal to the cutoff is negative, and each plotted point's cutoff gives its rates", () => {
  const curve = {
    scores: Float64Array.of(3, 1, -2),
    falsePositives: Float64Array.of(0, 0, 1, 4),
    truePositives: Float64Array.of(0, 2, 5, 5),
  };
  expect(computeConfusion(curve, 1).flat()).toEqual([4, 0, 3, 2]);
  const points = sampleRocCurve(curve);
  expect(points).toHaveLength(4);
  for (const { falsePositiveRate, truePositiveRate, cutoff } of points) {
    const [[, falsePositives], [, truePositives]] = computeConfusion(curve, cutoff);
    expect([falsePositiveRate, truePositiveRate]).toEqual([falsePositives / 4, truePositives / 5]);
  }
});

test("only 0 and 1 are formatted as 0% and 100%", () => {
  expect([0, 1e-9, 0.5, 0.9994, 4998 / 5000, 1].map(formatPercent).join(" ")).toBe(
    "0.0% <0.1% 50.0% 99.9% >99.9% 100.0%",
  );
});
