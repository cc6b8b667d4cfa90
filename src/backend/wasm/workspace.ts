import { DiscriminantError } from "../../errors/error.ts";
import type { ScoringKernels, Pointer } from "./abi.generated.ts";
import { hasWideVectors, instantiateKernels } from "./module.ts";
import { isAutoPrecision, swapAutoPrecision } from "./precision.ts";

const PAGE_BYTES = 65536;
const ALIGNMENT_BYTES = 64;
/** Bytes past the end of an allocation that a kernel's unused lanes may touch. */
const OVERRUN_BYTES = 32;
/** Capacity of the cache of constants. When it is exceeded, the cache is cleared. */
const CACHE_BYTES = 32 * 2 ** 20;
/** Additional cache capacity, in bytes, when one model exceeds CACHE_BYTES: min(3 × model size, this value). */
const MAX_EXTRA_CACHE_BYTES = 256 * 2 ** 20;
/** WebAssembly memory never shrinks, so an instance with more unused bytes after a call is discarded. */
const MAX_UNUSED_BYTES = 128 * 2 ** 20;

type Constant = Float64Array | Float32Array | Int32Array;
/** Returns the address of a copy of an immutable array. */
export type UploadConstant = (values: Constant) => Pointer;

let lastEpoch = 0;

function padByteLength(byteLength: number): number {
  return Math.ceil((byteLength + OVERRUN_BYTES) / ALIGNMENT_BYTES) * ALIGNMENT_BYTES;
}

/** One instance's memory: a cache of constants, and above it a stack of scratch for the current call. */
export class Workspace {
  readonly kernels: ScoringKernels = instantiateKernels();
  // Views of the whole memory. `allocate` may replace them.
  float64 = new Float64Array(0);
  float32 = new Float32Array(0);
  int32 = new Int32Array(0);
  uint8 = new Uint8Array(0);
  /** Unique across workspaces, and changed when the cache is cleared. Cached pointers are valid while it is unchanged. */
  epoch = ++lastEpoch;
  /** The first free address. Restoring an earlier value frees the allocations made since. */
  top: Pointer;
  /** The precision to restore on release. */
  wasAutoPrecision = false;

  readonly #isWide = Number(hasWideVectors());
  #isFused: boolean | undefined;
  readonly #cacheStart: Pointer;
  #cacheEnd: Pointer;
  #capacity = 0;
  #pointerByConstant = new WeakMap<Constant, Pointer>();

  constructor() {
    this.top = this.#cacheEnd = this.#cacheStart = padByteLength(this.kernels.getHeapStart());
    this.#createViews();
  }

  setFused(isFused: boolean): void {
    if (isFused !== this.#isFused) this.kernels.setArithmetic(Number((this.#isFused = isFused)), this.#isWide);
  }

  /** Allocates `length` uninitialized float64 elements until the call ends. */
  allocate(length: number): Pointer {
    const pointer = this.top;
    const top = pointer + padByteLength(length * 8);
    if (top > this.#capacity) this.#growMemory(top);
    this.top = top;
    return pointer;
  }

  allocateZeros(length: number): Pointer {
    const pointer = this.allocate(length);
    this.float64.fill(0, pointer / 8, pointer / 8 + length);
    return pointer;
  }

  /** Allocates a copy of `values`. Returns null for no values. */
  copyIn(values: Constant | undefined): Pointer {
    if (!values) return 0;
    const pointer = this.allocate(Math.ceil(values.byteLength / 8));
    if (values instanceof Int32Array) this.int32.set(values, pointer / 4);
    else if (values instanceof Float32Array) this.float32.set(values, pointer / 4);
    else this.float64.set(values, pointer / 8);
    return pointer;
  }

  copyOut(pointer: Pointer, length: number): Float64Array {
    return this.float64.slice(pointer / 8, pointer / 8 + length);
  }

  /** Returns a view that is valid until the next allocation. */
  getView(pointer: Pointer, length: number): Float64Array {
    return this.float64.subarray(pointer / 8, pointer / 8 + length);
  }

  /** Runs `bind`, whose uploads outlive the call. It must precede every other allocation of the call. */
  cacheConstants<T>(bind: (upload: UploadConstant) => T): T {
    let requiredBytes = 0;
    const result = bind((values) => {
      requiredBytes += padByteLength(values.byteLength);
      let pointer = this.#pointerByConstant.get(values);
      if (pointer === undefined) {
        this.#pointerByConstant.set(values, (pointer = this.copyIn(values)));
        this.#cacheEnd = this.top;
      }
      return pointer;
    });
    const capacity = Math.max(CACHE_BYTES, requiredBytes + Math.min(3 * requiredBytes, MAX_EXTRA_CACHE_BYTES));
    if (this.#cacheEnd - this.#cacheStart <= capacity) return result;
    this.#pointerByConstant = new WeakMap();
    this.top = this.#cacheEnd = this.#cacheStart;
    this.epoch = ++lastEpoch;
    return this.cacheConstants(bind);
  }

  /** Frees all scratch. Returns whether the workspace is small enough to keep. */
  freeScratch(): boolean {
    this.top = this.#cacheEnd;
    return this.#capacity - this.#cacheEnd <= MAX_UNUSED_BYTES;
  }

  /**
   * Growth detaches a buffer, after which V8 checks every typed array access in the process. To make that rare,
   * asconfig.json sets the initial memory to 48 MiB, of which only the touched pages are resident.
   */
  #growMemory(top: Pointer): void {
    const requestedBytes = top + Math.min(top, 2 ** 24) + 2 ** 20;
    try {
      this.kernels.memory.grow(Math.ceil((requestedBytes - this.#capacity) / PAGE_BYTES));
    } catch (cause) {
      const message = `Cannot allocate ${Math.ceil(top / 2 ** 20)} MiB of WebAssembly memory. Use fewer columns, or a diagonal fit.`;
      throw new DiscriminantError("TOO_LARGE", message, { cause });
    }
    this.#createViews();
  }

  #createViews(): void {
    const { buffer } = this.kernels.memory;
    this.#capacity = buffer.byteLength;
    this.float64 = new Float64Array(buffer);
    this.float32 = new Float32Array(buffer);
    this.int32 = new Int32Array(buffer);
    this.uint8 = new Uint8Array(buffer);
  }
}

/** One workspace per nesting level. Calls nest only when a getter in the user's rows calls the library. */
const workspaces: (Workspace | undefined)[] = [];
let nestingLevel = 0;

/** Pair it with `releaseWorkspace` in a `finally` block, or use `withWorkspace`. */
export function acquireWorkspace(isFused = isAutoPrecision()): Workspace {
  const workspace = (workspaces[nestingLevel] ??= new Workspace());
  workspace.setFused(isFused);
  // A getter in the user's rows must not inherit the precision.
  workspace.wasAutoPrecision = swapAutoPrecision(false);
  nestingLevel++;
  return workspace;
}

export function releaseWorkspace(workspace: Workspace): void {
  nestingLevel--;
  swapAutoPrecision(workspace.wasAutoPrecision);
  if (!workspace.freeScratch()) workspaces[nestingLevel] = undefined;
}

/** Makes the next calls use new instances. A call in progress keeps its own. */
export function discardWorkspaces(): void {
  workspaces.length = 0;
}

/** Runs `task` in a workspace. Avoid nesting: each level keeps its own instance. */
export function withWorkspace<T>(task: (workspace: Workspace, kernels: ScoringKernels) => T): T {
  const workspace = acquireWorkspace();
  try {
    return task(workspace, workspace.kernels);
  } finally {
    releaseWorkspace(workspace);
  }
}
