import { render } from "preact";
import { AnalyzeTab } from "./analyze/components/tab.tsx";
import { BenchmarkTab } from "./benchmark/view.tsx";
import { getElement } from "./dom.ts";
import { initializeLearnTab } from "./learn/view.tsx";
import { warmUpPlots } from "./plot.ts";

const links = [...document.querySelectorAll<HTMLAnchorElement>("nav a")];

function showActiveTab(): void {
  const activeLink = links.find(({ hash }) => hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === activeLink ? "page" : null;
    getElement(`${link.hash.slice(1)}-tab`).hidden = link !== activeLink;
  }
  document.title = `${activeLink.textContent} · discriminant workbench`;
}

addEventListener("hashchange", showActiveTab);
showActiveTab();
render(<AnalyzeTab />, getElement("analyze-root"));
render(<BenchmarkTab />, getElement("benchmark-root"));
initializeLearnTab();
setTimeout(warmUpPlots);
// Registration fails outside HTTPS and loopback. The open page then still works offline, but cannot reload.
navigator.serviceWorker?.register("service-worker.js").catch(() => {});
