/** The report's style sheet: light and dark themes, for narrow screens, wide screens and print. */
export const STYLE_SHEET = `
:root {
  color-scheme: light dark;
  --plot-background: #fff; --foreground: #1b2430; --muted: #586474; --line: #dde2e8; --accent: #0067a3;
}
@media screen and (prefers-color-scheme: dark) {
  :root { --plot-background: #14181d; --foreground: #e6eaef; --muted: #9ba7b5; --line: #313943; --accent: #6cbdf0; }
}
body {
  max-width: 1160px; margin: 0 auto; padding: 32px 24px 64px;
  background: var(--plot-background); color: var(--foreground); font: 16px/1.5 -apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif;
}
h1 { margin: 0; font-size: 30px; line-height: 1.2; letter-spacing: -0.01em; }
h1, p { overflow-wrap: anywhere; }
h2 { margin: 0 0 12px; font-size: 21px; }
header p { margin: 4px 0 12px; color: var(--muted); }
nav { display: flex; flex-wrap: wrap; gap: 2px 16px; font-size: 14px; }
a { color: var(--accent); text-decoration: none; }
a:hover, a:focus { text-decoration: underline; }
section { margin-top: 24px; padding-top: 20px; border-top: 1px solid var(--line); }
.text p { max-width: 100ch; margin: 0 0 8px; }
.figures, .tables { display: flex; flex-wrap: wrap; gap: 24px 48px; align-items: flex-start; margin-top: 16px; }
figure { flex: 1 1 420px; max-width: 640px; min-width: 0; margin: 0; break-inside: avoid; }
svg { display: block; width: 100%; height: auto; font-family: inherit; }
figcaption, .note { margin: 6px 0 0; color: var(--muted); font-size: 14px; font-weight: 400; }
.table { max-width: 100%; overflow-x: auto; break-inside: avoid; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
caption { padding-bottom: 4px; font-weight: 600; text-align: left; white-space: nowrap; }
th, td { padding: 3px 0 3px 20px; border-bottom: 1px solid var(--line); font-weight: 400; text-align: right; white-space: nowrap; }
thead th { border-bottom-color: var(--muted); color: var(--muted); }
tr > :first-child { padding-left: 0; }
.name { text-align: left; }
#findings .text p { margin-bottom: 12px; }
#findings .text p:first-child { font-size: 22px; line-height: 1.3; font-weight: 600; }
@media (min-width: 900px) {
  #findings { display: grid; grid-template: auto 1fr / 5fr 7fr; column-gap: 40px; }
  #findings .figures { grid-area: 1 / 2 / 3 / 3; margin-top: 0; }
}
@media screen { .table { max-height: 600px; overflow-y: auto; } }
@media print { nav { display: none; } }
`;
