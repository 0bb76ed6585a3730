// Lints the scripts that tsc checks. Its paths start from tools/, where `npm run lint` runs it.

import { createRequire } from "node:module";
import { basename } from "node:path";

import js from "@eslint/js";

/** @type {(path: string) => { exclude: string[] }} */
const readConfig = createRequire(import.meta.url);
const untyped = ["page", "tests"].flatMap((name) => readConfig(`./tsconfig.${name}.json`).exclude);

export default [
  { ignores: untyped.map((path) => `**/${basename(path)}`) },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      // tsc knows which names there are.
      "no-undef": "off",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Users' text must stay text.",
        })),
      ],
    },
  },
  {
    // The page joins its scripts into one, so what one declares may be for another to use.
    files: ["**/assets/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
];
