import * as main from "discriminant";
import * as parallel from "discriminant/parallel";
import { runWorkload } from "./workload.js";

console.log(JSON.stringify(await runWorkload(main, parallel)));
