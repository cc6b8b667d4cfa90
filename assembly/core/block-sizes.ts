// Block sizes for a 32-48 kB L1 cache and a 1 MB L2 cache.

/** Terms of a dot product that are summed in registers between stores. The value affects rounding. */
export const DEPTH_BLOCK_LENGTH: i32 = 256;

/** Elements of the right operand that stay in cache while a product iterates over the left rows. */
export const RIGHT_BLOCK_LENGTH: i32 = 16384;

/** Columns of the dot-product tile, and the step of a triangular solve. */
export const TILE_WIDTH: i32 = 4;

/** Householder reflectors per block, and rows per block of a triangular inverse. */
export const PANEL_WIDTH: i32 = 32;

/** Bytes of one term in a strip of a packed panel: one cache line. */
export const STRIP_BYTES: usize = 64;

/** Terms per panel of a packed product. The value affects rounding. */
export const PACKED_DEPTH: i32 = 128;

/** Rows per panel of a packed triangle. The value affects rounding. */
export const TRIANGLE_PANEL_HEIGHT: i32 = 6;
