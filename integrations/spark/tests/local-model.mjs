// The reference for the Spark tests: the public API, on rows in memory. Reads one JSON request per line.
import { createInterface } from "node:readline";
import { Fisher, LDA, loadModel, QDA } from "../../../dist/index.js";

const ESTIMATORS = { lda: LDA, qda: QDA, fisher: Fisher };

const HANDLERS = {
  fit: ({ model, columns, label, options }) => JSON.stringify(ESTIMATORS[model].fit(columns, label, options)),
  fitRows: ({ rows, labels }) => JSON.stringify(LDA.fit(rows, labels)),
  with: ({ model, settings }) => JSON.stringify(loadModel(model).with(settings)),
  score({ model, method, table }) {
    const result = loadModel(model)[method](table);
    return Array.from(result.data ?? result);
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  console.log(JSON.stringify(HANDLERS[request.type](request)));
}
