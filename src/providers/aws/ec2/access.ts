import { findAll, type Live, liveOf } from "../../../core/engine/observe.ts";
import { type Access, KubeError } from "../../../core/kube/api.ts";
import type { ClientCertificate } from "../../../core/kube/client-certificate.ts";
import { API_PORT } from "../../../core/kube/nodes.ts";
import { routeFixes } from "../../../core/kube/reach.ts";
import { gather } from "../../../core/util/concurrency.ts";
import { shortHash } from "../../../core/util/names.ts";
import { type Aws, plugin } from "../client/aws.ts";
import { replied } from "../client/errors.ts";
import { ID_TAG } from "../client/tags.ts";
import { securityGroup } from "../kinds/ec2/security-group.ts";
import { volume } from "../kinds/ec2/volume.ts";
import { loadBalancer } from "../kinds/elb/load-balancer.ts";
import { readSecret } from "../kinds/ssm/parameter.ts";
import { nodeParameters, nodesPath } from "./bootstrap/contract.ts";
import { PRIVATE_LIST_TAG } from "./graph/facts.ts";
import { stored } from "./resolve/stored.ts";

/** Who may not read the keys can still plan, and is told what could not be seen. */
function asShutOut(error: unknown): never {
  if (!replied(error, /^(AccessDenied|InvalidKeyId|KMS)/)) throw error;
  throw new KubeError(`these credentials cannot read the cluster's keys: ${error.message}`, 403, "authorisation");
}

const pathsOf = ({ cluster }: Aws) => nodeParameters(nodesPath(cluster));

/**
 * What a look inside the cluster reads. The etcd volumes say in one call whose cluster it is, so the keys of another
 * file's are never asked for. Only a caller who got the certificate goes on to ask for the key.
 */
export async function likelySecrets(aws: Aws, id: string): Promise<void> {
  if (stored(await findAll(aws, [volume]), ID_TAG) !== id) return;
  const { caCertificate, caPair, keys } = pathsOf(aws);
  if (await readSecret(aws, caCertificate))
    await gather([caPair, `${keys}configured`], (name) => readSecret(aws, name));
}

/** By the load balancer's own name, since the one in Route 53 may not resolve yet, or not here. */
export async function ec2Access(aws: Aws, observed: readonly Live[]): Promise<Access> {
  const host = liveOf(observed, loadBalancer).find(({ broken }) => !broken)?.outputs.dnsName;
  if (!host) throw new KubeError("the API has no load balancer");
  const authority = await readSecret(aws, pathsOf(aws).caCertificate).catch(asShutOut);
  if (!authority) throw new KubeError("no control plane has booted far enough to make the cluster's keys");

  let latest: ClientCertificate | undefined;
  return {
    server: `https://${host}:${API_PORT}`,
    certificateAuthority: Buffer.from(`${authority.trim()}\n`).toString("base64"),
    remote: true,
    user: { exec: plugin(aws, "--target", "ec2", "--authority", shortHash(authority, 12)) },
    async certificate() {
      if (latest && latest.expires > new Date()) return latest;
      const { signedBy } = await import("./admin-certificate.ts");
      latest = await signedBy(await readSecret(aws, pathsOf(aws).caPair).catch(asShutOut), aws);
      return latest;
    },
  };
}

/** What to do when this machine fails to reach the API, by where it fails. */
export function apiFixes(built: readonly Live[]) {
  const fixes = routeFixes({ public: liveOf(built, loadBalancer)[0]?.props.public ?? true, allow: [] });
  const isListed = liveOf(built, securityGroup).some(({ props }) => props.tags?.[PRIVATE_LIST_TAG]);
  return {
    ...fixes,
    "the connection": `${fixes["the connection"]}${isListed ? ", at an address that access.api.allow has" : ""}`,
    authorisation: "check this machine's clock, and that the binding kubeadm:cluster-admins still exists",
  };
}
