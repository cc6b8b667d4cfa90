/** esbuild bundles a CSV file as its text. */
declare module "*.csv" {
  const text: string;
  export default text;
}

/** The build replaces this import with the text of the bundled script. */
declare module "bundle:*" {
  const script: string;
  export default script;
}
