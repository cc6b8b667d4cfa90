import { parseHTML } from "linkedom";
import { describe, expect, test } from "vitest";
import { analyze, findings, renderHtml, renderPlot, renderText } from "../../src/report/index.ts";
import { loadTable } from "../support/fixtures.ts";
import { createRandomTable, createRandom } from "../support/random.ts";

const iris = loadTable("iris");
const analysis = analyze(iris.X, iris.y, { features: iris.features });
const parseDocument = (html: string) => parseHTML(html).document;

test("both renderers include iris's published values and the method", () => {
  for (const text of [renderText(analysis, { width: 200 }), parseDocument(renderHtml(analysis)).body.textContent]) {
    for (const figure of ["32.192", "0.285", "546.115", "8.9e-113", "146.663", "98.0%", "147 of 150"]) {
      expect(text).toContain(figure);
    }
    expect(text).toContain("Divisor: unbiased (n − K). Priors: equal. Shrinkage: none.");
  }
});

test("the findings do not claim a difference in noise", () => {
  const y = Array.from({ length: 200 }, (_, i) => i % 3);
  const text = findings(analyze(createRandom(1).nextNormalRows(200, 3), y)).join(" ");
  expect(text).toContain("no more than chance");
  expect(text).toContain("no strong sign");
});

test("text respects the width option, and keeps every column of a wide table", () => {
  const { X, y } = createRandomTable({ rowCount: 600, columnCount: 5, classCount: 20 });
  const text = renderText(
    analyze(
      X,
      y.map((k) => `class${k}`),
    ),
    { width: 70 },
  );
  expect(Math.max(...text.split("\n").map((line) => line.length))).toBeLessThanOrEqual(70);
  expect(text).toMatch(/True \\ predicted.* class19/);
});

test("columns are aligned with full-width characters", () => {
  const text = renderText(
    analyze(
      iris.X,
      iris.y.map((label) => (label === "setosa" ? "山鳶尾" : label)),
    ),
  );
  expect(text).toContain("  virginica     50       33.3%  0.333\n  山鳶尾        50       33.3%  0.333");
});

describe("labels and names are escaped", () => {
  const specialTexts = ['</svg><script>alert(1)</script>"', "\u001b[2J<img src=x>&amp;", "\u202Eabc\nd"];
  const specialAnalysis = analyze(
    iris.X,
    iris.y.map((_, i) => specialTexts[Math.floor(i / 50)]),
    { features: [...specialTexts, "__proto__"] },
  );
  const options = { title: `</title>${specialTexts[0]}`, notes: specialTexts };

  test("in a page", () => {
    const document = parseDocument(renderHtml(specialAnalysis, options));
    expect(document.querySelectorAll("script, img")).toHaveLength(0);
    expect(document.querySelectorAll("svg")).toHaveLength(6);
    expect(document.querySelector("h1")!.textContent).toBe(options.title);
    expect([...document.querySelectorAll("th")].map((cell) => cell.textContent)).toContain(specialTexts[0]);
  });

  test("in a terminal", () => {
    const text = renderText(specialAnalysis, options);
    expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202E]/u);
    expect(text).toContain("\\u001b[2J");
  });
});

describe("plots", () => {
  const listPlots = (a: typeof analysis | any) =>
    (["scores", "histogram", "regions", "loadings", "confusion"] as const).filter((name) => renderPlot(a, name));

  test("two axes give a scatter plot, one a histogram, and one feature no regions", () => {
    expect(listPlots(analysis)).toEqual(["scores", "regions", "loadings", "confusion"]);
    expect(listPlots(analyze(iris.X.slice(50), iris.y.slice(50)))).toEqual([
      "histogram",
      "regions",
      "loadings",
      "confusion",
    ]);
    expect(
      listPlots(
        analyze(
          iris.X.map((row) => [row[2]]),
          iris.y,
        ),
      ),
    ).toEqual(["histogram", "loadings", "confusion"]);
  });

  test("the scatter plot has every row, and an ellipse and a name for each class", () => {
    const svg = parseDocument(renderPlot(analysis, "scores")!.svg);
    const getMarks = (kind: string) => [...svg.querySelector(`g[aria-label="${kind}"]`)!.children];
    expect(getMarks("dot")).toHaveLength(150);
    expect(svg.querySelectorAll('g[aria-label="line"]')).toHaveLength(3);
    expect(getMarks("text").map((text) => text.textContent)).toEqual(analysis.classes);
  });

  test("a cloned analysis renders identically", () => {
    expect(renderHtml(structuredClone(analysis))).toBe(renderHtml(analysis));
  });

  test.each([
    ["zoo", loadTable("zoo"), {}],
    ["zoo by QDA", loadTable("zoo"), { model: "qda" }],
    ["a prior of 0", iris, { priors: [0, 0.5, 0.5] }],
    [
      "equal class means",
      {
        X: [
          [1, 2],
          [3, 1],
          [2, 6],
          [1, 2],
          [3, 1],
          [2, 6],
        ],
        y: [..."aaabbb"],
      },
      {},
    ],
    ["zero within-class variance", { X: [[1], [1], [2], [2]], y: [..."aabb"] }, {}],
    [
      "three rows",
      {
        X: [
          [1, 5],
          [2, 3],
          [4, 4],
        ],
        y: [..."aab"],
      },
      {},
    ],
  ] as [string, typeof iris, object][])("%s renders with no NaN", (_, { X, y }, options) => {
    expect(renderHtml(analyze(X, y, options))).not.toMatch(/NaN|undefined|Infinity/);
  });
});
