import { createRange } from "./algebra.ts";

/** 1 to 70, 128 ± 1 and 256 ± 1: covers every tile remainder and block boundary. */
export const EDGE_SIZES = [...createRange(70).map((i) => i + 1), 127, 128, 129, 255, 256, 257];
