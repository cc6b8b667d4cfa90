import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/browser/**", "test/engines/**", "test/package/**", "**/node_modules/**"],
          testTimeout: 120_000,
        },
      },
      { test: { name: "browser", include: ["test/browser/*.test.ts"], testTimeout: 180_000, hookTimeout: 180_000 } },
      { test: { name: "package", include: ["test/package/*.test.ts"], testTimeout: 600_000, hookTimeout: 600_000 } },
      { test: { name: "engines", include: ["test/engines/*.test.ts"], testTimeout: 180_000, hookTimeout: 180_000 } },
      { test: { name: "spark-sql", include: ["test/engines/spark/*.test.ts"], testTimeout: 300_000 } },
    ],
  },
});
