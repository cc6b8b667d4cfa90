import * as main from "discriminant";
import * as parallel from "discriminant/parallel";
import { runWorkload } from "./workload.js";

export default { fetch: async () => Response.json(await runWorkload(main, parallel)) };
