// A scoring service on loopback. Run: node examples/service/server.ts MODEL.json [PORT]
// POST /predict takes a JSON array of rows or records and returns { label, probabilities } for each.
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { DiscriminantError, type LDA, loadModel, type QDA, type Row, toRows } from "discriminant";

const MAX_BODY_BYTES = 2 ** 20;

const [modelPath, port = "8080"] = process.argv.slice(2);
if (!modelPath) throw new Error("Missing argument MODEL.json: expected the path of a saved model.");
const loadedModel = loadModel(readFileSync(modelPath));
if (loadedModel.kind === "fisher") throw new Error('Invalid model kind: expected "lda" or "qda", received "fisher".');
const model: LDA | QDA = loadedModel;
const { classes } = model;

/** Returns one result per row. The label is null where the model abstains. */
function predictRows(rows: Row[]): object[] {
  const labels = model.decide(rows);
  return toRows(model.predictProba(rows)).map((posteriors, i) => ({
    label: labels[i],
    probabilities: Object.fromEntries(classes.map((label, k) => [label, posteriors[k]])),
  }));
}

async function handleRequest(request: IncomingMessage): Promise<[status: number, body: object]> {
  if (request.method !== "POST" || request.url !== "/predict") {
    return [404, { error: "Not found: expected POST /predict." }];
  }
  const contentLength = request.headers["content-length"];
  if (!(Number(contentLength) <= MAX_BODY_BYTES)) {
    return [413, { error: `Invalid Content-Length: expected at most ${MAX_BODY_BYTES}, received ${contentLength}.` }];
  }
  try {
    const rows = await json(request);
    if (Array.isArray(rows)) return [200, predictRows(rows)];
    return [400, { error: `Invalid body: expected an array of rows, received ${typeof rows}. Send one row as [row].` }];
  } catch (error) {
    if (error instanceof DiscriminantError) return [400, { error: error.message, code: error.code }];
    if (error instanceof SyntaxError) return [400, { error: `Invalid JSON body: ${error.message}` }];
    console.error(error);
    return [500, { error: "Internal server error." }];
  }
}

const server = createServer(async (request, response) => {
  const [status, body] = await handleRequest(request);
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
});
server.listen(Number(port), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/predict`);
});
