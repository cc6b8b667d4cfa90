// Folds the linear steps of a pipeline into the model that was fitted on their output.
import { multiplyMatrices, transposeMatrix } from "../../backend/wasm/products.ts";
import * as json from "../../data/json.ts";
import { createRange, gatherColumns, mapValues, scatterColumns } from "../../data/matrix.ts";
import { createGaussians } from "../../model/gaussians.ts";
import type { Gaussians } from "../../model/parameters.ts";
import type { ImportedDistribution } from "./common.ts";
import { factorRoot } from "./factor-root.ts";

/** z = W·(x − origin), with a right inverse x = origin + Lᵀ·z. W and L have one row per output. */
export interface LinearMap {
  readonly origin: Float64Array;
  /** Returns rows·W. */
  applyWeights(rows: Float64Array): Float64Array;
  /** Returns rows·L. */
  applyLoadings(rows: Float64Array): Float64Array;
  /** Returns the inputs on which some of `outputIndices` depend, ascending. */
  findInputs(outputIndices: Int32Array): Int32Array;
}

/** Returns the map whose output i is (x[j] − origin[j]) / scale[i], for the distinct j = columns[i]. */
export function createScalingMap(
  origin: Float64Array,
  scale: Float64Array,
  columns = createRange(scale.length),
): LinearMap {
  function scatterValues(rows: Float64Array, transform: (value: number, scale: number) => number): Float64Array {
    const result = new Float64Array((rows.length / scale.length) * origin.length);
    for (let start = 0, offset = 0; start < rows.length; start += scale.length, offset += origin.length) {
      for (let i = 0; i < scale.length; i++) result[offset + columns[i]] = transform(rows[start + i], scale[i]);
    }
    return result;
  }
  return {
    origin,
    applyWeights: (rows) => scatterValues(rows, (value, factor) => value / factor),
    applyLoadings: (rows) => scatterValues(rows, (value, factor) => value * factor),
    findInputs: (outputIndices) => outputIndices.map((i) => columns[i]).sort(),
  };
}

/** Reads the key `map` of an export. */
export function readLinearMap(value: unknown, inputCount: number, outputCount: number): LinearMap {
  const fields = json.readObject(value, "map");
  const origin = json.readVector(fields.origin, "map.origin", inputCount);
  if (fields.weights === undefined) {
    const columns = json.readEntries(fields.columns, "map.columns", outputCount, (j, path) =>
      json.readInteger(j, path, 0, inputCount - 1),
    );
    json.assertValid(new Set(columns).size === outputCount, "map.columns has a duplicate");
    const scale = json.readVector(fields.scale, "map.scale", outputCount);
    json.assertValid(!scale.includes(0), "map.scale has a zero");
    return createScalingMap(origin, scale, Int32Array.from(columns));
  }
  const [weights, loadings] = ["weights", "loadings"].map(
    (key) => json.readRows(fields[key], `map.${key}`, outputCount, inputCount).data,
  );
  const multiplyRows = (rows: Float64Array, matrix: Float64Array): Float64Array =>
    multiplyMatrices(rows, rows.length / outputCount, matrix, outputCount, inputCount);
  return {
    origin,
    applyWeights: (rows) => multiplyRows(rows, weights),
    applyLoadings: (rows) => multiplyRows(rows, loadings),
    findInputs: (outputIndices) =>
      createRange(inputCount).filter((j) => outputIndices.some((i) => weights[i * inputCount + j] !== 0)),
  };
}

/** Returns the distribution of the inputs `usedColumns`. The covariances, if there are any, are dense. */
function foldCovariances(
  gaussians: Gaussians,
  map: LinearMap,
  usedColumns: Int32Array,
): Pick<Gaussians, "covariances" | "subspace" | "precisionAxes"> {
  const { covariances, precisionAxes, usedColumns: usedOutputs, columnCount: outputCount } = gaussians;
  const size = usedOutputs.length;
  const mapRows = (rows: Float64Array, apply: LinearMap["applyWeights"]): Float64Array =>
    gatherColumns(
      apply(scatterColumns(rows, rows.length / size || 0, outputCount, usedOutputs)),
      map.origin.length,
      usedColumns,
    );
  if (covariances?.form !== "dense") return { precisionAxes: mapRows(precisionAxes!, map.applyWeights) };
  if (usedColumns.length > size) {
    const identity = new Float64Array(size * size).map((_, i) => Number(i % (size + 1) === 0));
    return { covariances, subspace: mapRows(identity, map.applyWeights) };
  }
  json.assertValid(usedColumns.length === size, "map.weights is singular");
  const factors = covariances.factors.map((factor) =>
    factorRoot(transposeMatrix(mapRows(transposeMatrix(factor, size, size), map.applyLoadings), size, size), size),
  );
  return { covariances: { ...covariances, factors } };
}

/** Returns the same model for the inputs of `map`. If the map loses dimensions, each mean is its reconstruction. */
export function foldLinearMap(
  { kind, gaussians, projection }: ImportedDistribution,
  map: LinearMap,
): ImportedDistribution {
  const { origin } = map;
  const mapPoints = (rows: Float64Array): Float64Array =>
    mapValues(map.applyLoadings(rows), (offset, i) => offset + origin[i % origin.length]);
  const usedColumns = map.findInputs(gaussians.usedColumns);
  return {
    kind,
    gaussians: createGaussians(mapPoints(gaussians.means), origin.length, {
      usedColumns,
      ...foldCovariances(gaussians, map, usedColumns),
    }),
    projection: projection && { origin: mapPoints(projection.origin), axes: map.applyWeights(projection.axes) },
  };
}
