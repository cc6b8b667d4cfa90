/** Calls raw kernel exports on guarded operands, and checks after each call that only writable operands changed. */
import { crc32 } from "node:zlib";
import { expect, test } from "vitest";
import { PACKED_DEPTH, STRIP_BYTES } from "../../assembly/core/block-sizes.ts";
import type { Kernels } from "../../src/backend/wasm/abi.generated.ts";
import { FITTING_TEXT } from "../../src/backend/wasm/binary.generated.ts";
import { compileBinary, instantiateKernels } from "../../src/backend/wasm/module.ts";
import { createRandom } from "../support/random.ts";

/** AssemblyScript reserves the addresses below this. */
const STATIC_DATA_START = 1024;
/** The wide float32 tile's sums, the outer tile's six rows of results, and two panels of 24 strips. */
const STATIC_SCRATCH_BYTES = STRIP_BYTES * (7 + 6 + 2 * 24 * (PACKED_DEPTH + 1));

const [PLAIN_MODULE, RELAXED_MODULE] = [false, true].map((isRelaxed) => compileBinary(isRelaxed, FITTING_TEXT));

/** Returns the address of the products' scratch: the only static data of that size that is initially zero. */
function findStaticScratch(kernels: Kernels): number {
  const staticData = Buffer.from(kernels.memory.buffer, 0, kernels.getHeapStart());
  for (let start = STATIC_DATA_START; start + STATIC_SCRATCH_BYTES <= staticData.length; start += STRIP_BYTES)
    if (staticData.subarray(start, start + STATIC_SCRATCH_BYTES).every((byte) => byte === 0)) return start;
  throw new Error(`expected ${STATIC_SCRATCH_BYTES} consecutive zero bytes in the static data`);
}

function createMode(name: string, isRelaxed: boolean, isFused: boolean, isWide: boolean) {
  const kernels = instantiateKernels(isRelaxed ? RELAXED_MODULE : PLAIN_MODULE);
  return { name, isRelaxed, isFused, isWide, kernels, scratchStart: findStaticScratch(kernels) };
}

export type Mode = ReturnType<typeof createMode>;

/** Every kernel test runs in each of these. Modes with equal `isFused` must give the same float64 bits. */
export const MODES = [
  createMode("plain", false, false, false),
  createMode("relaxed, unfused", true, false, false),
  createMode("relaxed, unfused, wide", true, false, true),
  createMode("relaxed, fused", true, true, false),
  createMode("relaxed, fused, wide", true, true, true),
];

/** Lengths around each multiple of the vector widths (2 and 4) and of the 8-row bands and panels. */
export const SMALL_SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17];

const GUARD_BYTES = 256;
/** A NaN as float32. Two words are a signaling NaN as float64, so that even `x += 0` changes the bits. */
const NAN_WORD = 0x7ff40000;
/** The initial words of outputs and scratch. NaN survives multiplication by 0; a large value wins comparisons. */
const GARBAGE_WORDS = Object.entries({ NaN: NAN_WORD, finite: 0x7e7e7e7e });
/** A test with more cases than this alternates between the kinds of garbage. */
const MAX_REPEATED_CASE_COUNT = 8;

/** The expected contents of the memory during a call. */
const SNAPSHOT = Buffer.alloc(MODES[0].kernels.memory.buffer.byteLength);

type KernelName = Exclude<keyof Kernels, "memory">;
/** A typed array or an array of row views is passed as its address, and a boolean as 0 or 1. */
type Argument = number | boolean | ArrayBufferView | Float64Array[];
type Arguments<Signature> = { [Index in keyof Signature]: Argument };
type ViewType<View> = {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): View;
  BYTES_PER_ELEMENT: number;
};

interface VectorOptions<View> {
  /** Default: Float64Array. */
  type?: ViewType<View>;
  /** Elements after the end that the kernel may overwrite. */
  overrun?: number;
}

export class Harness {
  readonly random = createRandom(1);
  readonly calledKernels = new Set<KernelName>();
  readonly mode: Mode;
  /** Set by a test whose results come from float32 products, which the relaxed binary always fuses. */
  usesFloat32 = false;
  /** Set by a test of the packed float32 weights, whose layout and order of summation follow the vector width. */
  dependsOnWidth = false;
  readonly #kernels: Kernels;
  readonly #garbageWord: number;
  readonly #memory: Buffer<ArrayBuffer>;
  readonly #writableRanges: [start: number, end: number][] = [];
  readonly #start: number;
  #top: number;

  constructor(mode: Mode, garbageWord = NAN_WORD) {
    const { kernels, isFused, isWide, scratchStart } = (this.mode = mode);
    kernels.setArithmetic(Number(isFused), Number(isWide));
    new Uint32Array(kernels.memory.buffer, scratchStart, STATIC_SCRATCH_BYTES / 4).fill(garbageWord);
    this.#kernels = kernels;
    this.#garbageWord = garbageWord;
    this.#memory = Buffer.from(kernels.memory.buffer);
    this.#top = this.#start = 8 * Math.ceil(kernels.getHeapStart() / 8);
  }

  /** Returns `length` standard normal values. */
  sampleNormals(length: number): number[] {
    return this.random.nextNormalRows(1, length)[0];
  }

  /** Returns `length` values in (0.5, 1.5). */
  samplePositives(length: number): number[] {
    return Array.from({ length }, () => 0.5 + this.random.nextUniform());
  }

  /** Returns a copy of `values` that kernels must not modify. */
  createInput<View = Float64Array>(values: ArrayLike<number>, { type }: VectorOptions<View> = {}): View {
    const view = this.#allocate(values.length, type);
    (view as Float64Array).set(values);
    return view;
  }

  /** Returns an output or scratch operand, filled with garbage. */
  createOutput<View = Float64Array>(length: number, { type, overrun = 0 }: VectorOptions<View> = {}): View {
    const view = this.#allocate(length, type);
    this.#makeWritable(view as Float64Array, overrun);
    return view;
  }

  /** Returns a copy of `values` that kernels may modify. */
  createInOut<View = Float64Array>(values: ArrayLike<number>, options?: VectorOptions<View>): View {
    const view = this.createOutput(values.length, options);
    (view as Float64Array).set(values);
    return view;
  }

  /** As `createInput`, for rows that are `stride` elements apart. The padding is part of the guard. */
  createInputMatrix(rows: readonly ArrayLike<number>[], stride = rows[0].length): Float64Array[] {
    const views = this.#allocateRows(rows.length, rows[0].length, stride);
    views.forEach((view, i) => view.set(rows[i]));
    return views;
  }

  createOutputMatrix(rowCount: number, columnCount: number, stride = columnCount): Float64Array[] {
    const views = this.#allocateRows(rowCount, columnCount, stride);
    for (const view of views) this.#makeWritable(view, 0);
    return views;
  }

  createInOutMatrix(rows: readonly ArrayLike<number>[], stride?: number): Float64Array[] {
    const views = this.createOutputMatrix(rows.length, rows[0].length, stride);
    views.forEach((view, i) => view.set(rows[i]));
    return views;
  }

  /** Calls a kernel. Fails if it modifies a guard zone, stride padding, an input or the module's constants. */
  callKernel<Name extends KernelName>(name: Name, ...args: Arguments<Parameters<Kernels[Name]>>) {
    const addresses = (args as Argument[]).map((arg) =>
      typeof arg === "object" ? (Array.isArray(arg) ? arg[0] : arg).byteOffset : Number(arg),
    );
    const { scratchStart } = this.mode;
    const regions = [
      [0, scratchStart],
      [scratchStart + STATIC_SCRATCH_BYTES, this.#top],
    ];
    for (const [start, end] of regions) this.#memory.copy(SNAPSHOT, start, start, end);
    const result: ReturnType<Kernels[Name]> = Reflect.apply(this.#kernels[name], undefined, addresses);
    this.calledKernels.add(name);
    for (const [start, end] of this.#writableRanges) this.#memory.copy(SNAPSHOT, start, start, end);
    for (const [start, end] of regions) {
      if (this.#memory.compare(SNAPSHOT, start, end, start, end) === 0) continue;
      const address = start + this.#memory.subarray(start, end).findIndex((byte, i) => byte !== SNAPSHOT[start + i]);
      expect.fail(`${name}(${addresses.join(", ")}) modified read-only memory at address ${address}`);
    }
    return result;
  }

  /** Returns a checksum of all operands. A test must first overwrite the elements that a kernel leaves unspecified. */
  computeChecksum(): number {
    return crc32(this.#memory.subarray(this.#start, this.#top));
  }

  #allocate<View = Float64Array>(length: number, type?: ViewType<View>): View {
    const viewType: ViewType<unknown> = type ?? Float64Array;
    const address = this.#top + GUARD_BYTES;
    const end = address + 8 * Math.ceil((length * viewType.BYTES_PER_ELEMENT) / 8) + GUARD_BYTES;
    const words = new Uint32Array(this.#memory.buffer, this.#top, (end - this.#top) / 4);
    // The payload depends on the address, so that a copy from one guard zone to another is detected.
    for (let i = 0, first = (this.#top - this.#start) / 4; i < words.length; i++)
      words[i] = NAN_WORD | ((first + i) & 0xffff);
    this.#top = end;
    return new viewType(this.#memory.buffer, address, length) as View;
  }

  #allocateRows(rowCount: number, columnCount: number, stride: number): Float64Array[] {
    const elements = this.#allocate(rowCount * stride);
    return Array.from({ length: rowCount }, (_, i) => elements.subarray(i * stride, i * stride + columnCount));
  }

  #makeWritable({ byteOffset, length, BYTES_PER_ELEMENT }: Float64Array, overrun: number): void {
    const byteLength = (length + overrun) * BYTES_PER_ELEMENT;
    new Uint32Array(this.#memory.buffer, byteOffset, byteLength >> 2).fill(this.#garbageWord);
    this.#writableRanges.push([byteOffset, byteOffset + byteLength]);
  }
}

/**
 * Defines the tests of one kernel. They run `body` on every combination of the values in `grid`, in every mode and with
 * each kind of garbage, and compare the bits of the operands between the modes that must agree.
 */
export function testKernel<Case extends object>(
  name: KernelName,
  title: string,
  grid: { [Key in keyof Case]: readonly Case[Key][] },
  body: (harness: Harness, testCase: Case) => void,
): void {
  const cases = Object.entries<readonly unknown[]>(grid).reduce<object[]>(
    (partialCases, [key, values]) =>
      partialCases.flatMap((partial) => values.map((value) => ({ ...partial, [key]: value }))),
    [{}],
  );
  test.each(["unfused", "fused"])(`${name} ${title} (%s)`, (arithmetic) => {
    const isFused = arithmetic === "fused";
    const modes = MODES.filter((mode) => mode.isFused === isFused);
    expect(cases.length).toBeGreaterThan(0);
    cases.forEach((testCase, caseIndex) => {
      const garbageWords =
        cases.length > MAX_REPEATED_CASE_COUNT ? [GARBAGE_WORDS[(caseIndex + Number(isFused)) % 2]] : GARBAGE_WORDS;
      for (const [garbage, word] of garbageWords) {
        let previous: { mode: Mode; checksum: number } | undefined;
        for (const mode of modes) {
          const harness = new Harness(mode, word);
          try {
            body(harness, testCase as Case);
            if (!harness.calledKernels.has(name)) expect.fail(`expected a call of ${name}`);
            const checksum = harness.computeChecksum();
            const mayDiffer =
              (harness.dependsOnWidth && previous?.mode.isWide !== mode.isWide) ||
              (harness.usesFloat32 && previous?.mode.isRelaxed !== mode.isRelaxed);
            if (previous && !mayDiffer && checksum !== previous.checksum)
              expect.fail(`expected the same bits as in mode "${previous.mode.name}"`);
            previous = { mode, checksum };
          } catch (error) {
            (error as Error).message += `\nCase: ${JSON.stringify({ ...testCase, garbage, mode: mode.name })}`;
            throw error;
          }
        }
      }
    });
  });
}

/** Zeroes the unspecified elements above the diagonal of each square matrix in `rows`. Returns `rows`. */
export function clearUpperTriangles(rows: Float64Array[]): Float64Array[] {
  rows.forEach((row, i) => row.fill(0, (i % row.length) + 1));
  return rows;
}

/** Returns the sizes on both sides of each block edge, and the edge itself. */
export function createEdgeSizes(...edges: number[]): number[] {
  return edges.flatMap((edge) => [edge - 1, edge, edge + 1]);
}

/** Returns a copy of a matrix with `value` in place of each element for which `shouldReplace` is true. */
export function replaceElements(
  rows: readonly ArrayLike<number>[],
  value: number,
  shouldReplace: (i: number, j: number) => boolean,
): number[][] {
  return rows.map((row, i) => Array.from(row, (element, j) => (shouldReplace(i, j) ? value : element)));
}

export const isAboveDiagonal = (i: number, j: number) => j > i;

/** Returns a well-conditioned lower-triangular matrix with a positive diagonal. */
export function sampleLowerTriangle(harness: Harness, size: number): number[][] {
  return harness
    .samplePositives(size)
    .map((pivot, i) => harness.sampleNormals(size).map((value, j) => (j < i ? value / size : j === i ? pivot : 0)));
}

/** Returns the rows of a matrix operand as plain arrays. */
export const readRows = (rows: readonly Float64Array[]) => rows.map((row) => [...row]);
