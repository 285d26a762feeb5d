import { join } from "node:path";
import { parse } from "yaml";
import { importFile } from "../../../src/index.ts";
import { ROOT } from "../../support/cli.ts";
import { lifecycleTests } from "../support/lifecycle.ts";

const { text } = await importFile(join(ROOT, "test/quick/import/files/eksctl.yaml"));

lifecycleTests([["a file that came from eksctl", parse(text)]]);
