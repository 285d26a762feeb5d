#!/usr/bin/env node
// These two mostly wait, so optimising takes a fifth of their CPU time and never pays. A changed flag costs Node its
// own code cache, which a short command would feel.
if (["apply", "destroy"].includes(process.argv[2] ?? "")) require("node:v8").setFlagsFromString("--no-opt");

// From Node 22.
require("node:module").enableCompileCache?.();

if (process.argv[2] === "token") import("./token.ts");
else import("./main.ts");
