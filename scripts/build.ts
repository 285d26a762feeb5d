import { readFile, writeFile } from "node:fs/promises";
import license from "rollup-plugin-license";
import { build } from "tsdown";

await build({
  config: false,
  logLevel: "error",
  entry: { index: "src/index.ts", main: "src/cli/main.ts", token: "src/cli/token.ts", slipway: "src/cli/launch.ts" },
  // Node 20 starts scripts sooner than modules.
  format: "cjs",
  outExtensions: () => ({ js: ".js", dts: ".d.ts" }),
  platform: "node",
  shims: true,
  // Every library is bundled: start-up is several times faster, and an install needs nothing else.
  deps: { onlyBundle: false },
  // So `token` can import one name from the library's index without loading the others.
  treeshake: { moduleSideEffects: [{ test: /\/src\/index\.ts$/, sideEffects: false }] },
  inputOptions: { resolve: { mainFields: ["module", "main"] } },
  // What every command starts with is one file. Split by who else uses it, it is sixty, and each has to be opened.
  outputOptions: {
    strict: true,
    dynamicImportInCjs: false,
    comments: { legal: true, annotation: false, jsdoc: false },
    codeSplitting: {
      groups: [
        // `token` needs these, and must not wait for the rest.
        {
          name: "base",
          priority: 2,
          test: /src\/(core\/credential\/|providers\/issuers|core\/util\/(events|files|scope))(?!.*\.d\.ts$)/,
        },
        { name: "proxy", priority: 1, test: /src\/core\/util\/proxy\.ts$/ },
        { name: "core", tags: ["$initial"], test: (id) => !/src\/cli\/|commander|\.d\.[cm]?ts$/.test(id) },
      ],
    },
  },
  plugins: [
    // The bundled libraries' licences ask for this.
    license({ thirdParty: { output: "dist/NOTICES.txt" } }),
    {
      name: "raw-text",
      async load(id) {
        if (!id.endsWith("?raw")) return null;
        return { code: await readFile(id.slice(0, -"?raw".length), "utf8"), moduleType: "text" };
      },
    },
    {
      // Rolldown 1.0.0-rc.17 loses a built-in's default import if a module exports it again, as the AWS SDK does.
      name: "default-imports",
      transform: {
        filter: { id: /node-http-handler\/dist-es\/node-https\.js$/ },
        handler: () => 'import https from "node:https"; export const node_https = https;',
      },
      renderChunk(code, { fileName }) {
        for (const [, name] of code.matchAll(/^let (\S+) = require\(/gm)) {
          const isLost = code.includes(`${name}.default`) && !code.includes(`__toESM(${name}`);
          if (isLost) this.error(`${fileName} would find ${name}.default undefined`);
        }
      },
    },
  ],
  // They are most of the time, and tests need none.
  dts: !process.argv.includes("--no-types"),
});
await writeFile("dist/package.json", '{ "type": "commonjs" }\n');
