import * as main from "discriminant";
import * as parallel from "discriminant/parallel";
import { runWorkload } from "./workload.js";

globalThis.workloadResult = runWorkload(main, parallel);
