import * as main from "./node_modules/discriminant/dist/index.js";
import * as parallel from "./node_modules/discriminant/dist/parallel.js";
import { runWorkload } from "./workload.js";

globalThis.workloadResult = runWorkload(main, parallel);
