import penguins from "../../../data/penguins.csv";
import iris from "../../../test/fixtures/tables/iris.csv";
import sonar from "../../../test/fixtures/tables/sonar.csv";
import wine from "../../../test/fixtures/tables/wine.csv";

/** Public datasets as CSV text, keyed by name. data/README.md and test/fixtures/README.md credit their sources. */
export const SAMPLES: Record<string, string> = { penguins, iris, wine, sonar };
