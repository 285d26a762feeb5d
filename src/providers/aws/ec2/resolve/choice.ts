import { ec2Machine } from "../../catalog/index.ts";
import type { Aws } from "../../client/aws.ts";
import { chooseFor, type Hardware, publicImage } from "../../resolve/choice.ts";
import type { Ec2Spec } from "../fields.ts";
import { type Ec2Pool, ROOT_DEVICES } from "../graph/facts.ts";

/** The public parameter in which its maker names the newest image. */
export function imageParameter(os: Ec2Pool["os"], architecture: Hardware["architecture"]): string {
  const inDebian = architecture === "arm64" ? "arm64" : "amd64";
  switch (os) {
    case "al2023":
      return `ami-amazon-linux-latest/al2023-ami-kernel-default-${architecture}`;
    case "ubuntu":
      return `canonical/ubuntu/server/24.04/stable/current/${inDebian}/hvm/ebs-gp3/ami-id`;
    case "debian":
      return `debian/release/13/latest/${inDebian}`;
  }
}

/** The images of new machines, by the catalogue's word on their architecture. `choose` waits for EC2's. */
export const likelyImages = (aws: Aws, { controlPlane, pools }: Ec2Spec): Promise<unknown>[] =>
  [{ machines: [controlPlane.machine], os: "al2023" as const }, ...pools.filter(({ image }) => !image)].flatMap(
    ({ machines: [machine = ""], os }) => {
      const known = ec2Machine(machine);
      return known ? publicImage(aws, imageParameter(os, known.architecture), "os") : [];
    },
  );

export const choose = (
  aws: Aws,
  pool: Pick<Ec2Pool, "machines" | "os" | "image" | "zones">,
  at: string,
  zones: string[],
) =>
  chooseFor(aws, pool, at, zones, async ({ architecture }) => ({
    image: await publicImage(aws, imageParameter(pool.os, architecture), `${at}.os`),
    rootDevice: ROOT_DEVICES[pool.os],
  }));
