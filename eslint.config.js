import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  js.configs.recommended,
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/no-confusing-void-expression": "off",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names and messages must stay text.",
        })),
      ],
    },
  },
  {
    files: ["client/examples/**/*.js"],
    languageOptions: {
      globals: Object.fromEntries(
        ["addEventListener", "console", "document", "fetch", "process", "URL"].map((name) => [
          name,
          "readonly",
        ]),
      ),
    },
  },
);
