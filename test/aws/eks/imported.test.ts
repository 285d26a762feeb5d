import { join } from "node:path";
import { parse } from "yaml";
import { importFile } from "../../../src/index.ts";
import { ROOT } from "../../support/cli.ts";
import { lifecycleTests } from "../support/lifecycle.ts";
import { addTheirRole } from "../support/roles.ts";

const { text } = await importFile(join(ROOT, "test/quick/import/files/eksctl.yaml"));
const file = parse(text);

lifecycleTests([["a file that came from eksctl", file]], async () => {
  await addTheirRole(file.access.admins[0], "ec2");
});
