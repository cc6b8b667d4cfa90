import type { VNode } from "preact";
import { formatList, formatPercent } from "../../format.ts";
import { Chart, Metrics } from "../../widgets.tsx";
import { createRocPlot, findNearestRocPoint } from "../plots.ts";
import { computeConfusion } from "../roc.ts";
import { decisionChanges, decisionRule, setDecisionRule } from "../state.ts";
import type { Roc } from "../tasks/fit.ts";
import type { ModelSummary } from "../tasks/model.ts";
import { ConfusionTable } from "./figures.tsx";

const COST_LABELS = ["Cost of a false positive", "Cost of a false negative"];
const MAX_SLIDER_THRESHOLD = 40;

/** The ROC curve of two classes. Threshold and costs are two forms of one cutoff, so each control shows the other's effect. */
export function DecisionPanel({ model: { classes, priors }, roc }: { model: ModelSummary; roc: Roc }): VNode {
  const rule = decisionRule.value;
  const changes = decisionChanges.value;
  const logPriorOdds = Math.log(priors[1] / priors[0]);
  const logCostRatio = changes?.costs ? Math.log(changes.costs[0][1] / changes.costs[1][0]) : 0;
  const threshold = changes?.threshold ?? logCostRatio - logPriorOdds;
  const confusion =
    changes?.threshold === undefined
      ? computeConfusion(roc.oddsCurve, logCostRatio)
      : computeConfusion(roc.ratioCurve, threshold);
  const [[trueNegatives, falsePositives], [falseNegatives, truePositives]] = confusion;
  const costTexts =
    rule && "costTexts" in rule
      ? rule.costTexts
      : ["1", `${Number(Math.exp(-threshold - logPriorOdds).toPrecision(3))}`];
  const sliderLimit = Math.ceil(
    Math.min(MAX_SLIDER_THRESHOLD, Math.max(roc.points[0].cutoff, -roc.points.at(-1)!.cutoff)),
  );

  function selectPoint(event: MouseEvent): void {
    const area = event.currentTarget as HTMLElement;
    const { left, top, width } = area.getBoundingClientRect();
    setDecisionRule({
      threshold: findNearestRocPoint(roc.points, event.clientX - left, event.clientY - top, width).cutoff,
    });
  }

  return (
    <section class="card stack" aria-labelledby="decision-title">
      <h3 id="decision-title">Decision rule</h3>
      <div class="split">
        <div id="roc" onClick={selectPoint} onMouseMove={(event) => event.buttons === 1 && selectPoint(event)}>
          <Chart
            draw={(width) => createRocPlot(roc.points, confusion, width)}
            dependencies={[roc, ...confusion.flat()]}
          />
        </div>
        <div class="stack">
          <p class="muted">
            The positive class is {formatList([classes[1]])}: it is predicted if the log-likelihood ratio exceeds the
            threshold. The rule is saved with the model.
          </p>
          <div class="stack tight">
            <span>
              <label for="decision-threshold">Threshold</label> <output>{threshold.toFixed(2)}</output>
            </span>
            <input
              id="decision-threshold"
              type="range"
              min={-sliderLimit}
              max={sliderLimit}
              step={0.1}
              value={threshold}
              onInput={(event) => setDecisionRule({ threshold: event.currentTarget.valueAsNumber })}
            />
          </div>
          <div class="fields">
            {COST_LABELS.map((label, index) => (
              <label>
                {label}
                <input
                  type="text"
                  inputMode="decimal"
                  value={costTexts[index]}
                  onInput={(event) => setDecisionRule({ costTexts: costTexts.with(index, event.currentTarget.value) })}
                />
              </label>
            ))}
          </div>
          {changes ? (
            <>
              <Metrics
                values={{
                  Sensitivity: formatPercent(truePositives / (truePositives + falseNegatives)),
                  Specificity: formatPercent(trueNegatives / (trueNegatives + falsePositives)),
                }}
              />
              <ConfusionTable classes={classes} confusion={confusion} />
            </>
          ) : (
            <p class="warning" role="alert">
              Invalid costs: expected two positive numbers, received {formatList(costTexts)}.
            </p>
          )}
          <div class="row">
            <button type="button" onClick={() => setDecisionRule(undefined)}>
              Reset the rule
            </button>
          </div>
        </div>
      </div>
    </section>
  );
}
