// `discriminant/parallel`: fits, scores and cross-validation on worker threads.
export type { Control } from "./backend/workers/async-call.ts";
export { Pool, type PoolOptions, type ScoreOptions } from "./drivers/pool.ts";
