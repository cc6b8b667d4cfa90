// Starts server.ts on a free loopback port, runs a load test against it, and checks every response.
// Run: node examples/service/load.ts [SECONDS]
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { LDA } from "discriminant";
import { generateDataset } from "./dataset.ts";

const DURATION_SECONDS = Number(process.argv[2] ?? 3);
const CONNECTION_COUNT = 8;

const { rows, labels } = generateDataset(2000);
const model = LDA.fit(rows, labels);
const agent = new Agent({ keepAlive: true });

async function sendPost(url: string, body: string): Promise<{ status: number; responseBody: string }> {
  const [response] = await once(request(url, { method: "POST", agent }).end(body), "response");
  return { status: response.statusCode, responseBody: await text(response) };
}

/** Each connection sends its next request as soon as it receives a response. */
async function runLoadTest(url: string, batchSize: number, durationSeconds: number): Promise<object> {
  const requestRows = rows.slice(0, batchSize);
  const body = JSON.stringify(requestRows);
  const expected = await sendPost(url, body);
  assert.deepEqual(
    JSON.parse(expected.responseBody).map(({ label }: { label: string }) => label),
    model.predict(requestRows),
  );
  const latencies: number[] = [];
  const startTime = performance.now();
  async function runConnection(): Promise<void> {
    for (let now = startTime; now - startTime < 1000 * durationSeconds; now = performance.now()) {
      const { responseBody } = await sendPost(url, body);
      latencies.push(performance.now() - now);
      assert.equal(responseBody, expected.responseBody);
    }
  }
  await Promise.all(Array.from({ length: CONNECTION_COUNT }, runConnection));
  const elapsedSeconds = (performance.now() - startTime) / 1000;
  latencies.sort((a, b) => a - b);
  const getLatencyQuantile = (probability: number): number =>
    Number(latencies[Math.floor(probability * latencies.length)].toFixed(2));
  return {
    "rows per request": batchSize,
    "rows per second": Math.round((batchSize * latencies.length) / elapsedSeconds),
    "median, ms": getLatencyQuantile(0.5),
    "p99, ms": getLatencyQuantile(0.99),
  };
}

async function checkInvalidRequests(url: string): Promise<void> {
  const missingValueResponse = await sendPost(url, JSON.stringify([rows[0], [null, ...rows[1].slice(1)]]));
  assert.match(missingValueResponse.responseBody, /row 1, column 0.*NON_FINITE/);
  const otherResponses = await Promise.all(
    ["[[1, 2", "{}", " ".repeat(2 ** 20 + 1)].map((body) => sendPost(url, body)),
  );
  assert.deepEqual(
    [missingValueResponse, ...otherResponses].map(({ status }) => status),
    [400, 400, 400, 413],
  );
}

using tempDirectory = mkdtempDisposableSync(join(tmpdir(), "discriminant-"));
const modelPath = join(tempDirectory.path, "model.json");
writeFileSync(modelPath, JSON.stringify(model));
const scriptPath = join(import.meta.dirname, "server.ts");
using server = spawn(process.execPath, [scriptPath, modelPath, "0"], { stdio: ["ignore", "pipe", "inherit"] });
try {
  const [url] = await once(createInterface(server.stdout), "line", { signal: AbortSignal.timeout(30_000) });
  await checkInvalidRequests(url);
  await runLoadTest(url, 1, DURATION_SECONDS / 3);
  console.table([
    await runLoadTest(url, 1, DURATION_SECONDS),
    await runLoadTest(url, 100, DURATION_SECONDS),
    await runLoadTest(url, 1000, DURATION_SECONDS),
  ]);
} finally {
  agent.destroy();
}
