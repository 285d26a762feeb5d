import { parse } from "yaml";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { ADOPTED_TAG } from "../../../core/engine/tags.ts";
import { type Access, KubeError } from "../../../core/kube/api.ts";
import { tokenPlugin } from "../../../core/kube/kubeconfig.ts";
import { routeFixes } from "../../../core/kube/reach.ts";
import { pathOf } from "../client/arm.ts";
import type { Azure } from "../client/azure.ts";
import { AzureError } from "../client/errors.ts";
import { KUBERNETES_SCOPE } from "../client/sign-in.ts";
import { cluster, clusterAddress } from "../kinds/cluster.ts";
import type { ClusterProps } from "../kinds/cluster-props.ts";
import { allowedBy } from "../kinds/risks.ts";

/** Those that say where to sign in, and hold no credentials. */
const KEPT_VARIABLES = ["AZURE_AUTHORITY_HOST", "AZURE_TOKEN_CREDENTIALS", "AZURE_CONFIG_DIR"];

/** Azure's own kubeconfig needs kubelogin, so only the address and the CA are taken from it. */
export async function aksAccess(azure: Azure, observed: readonly Live[]): Promise<Access> {
  const [found] = liveOf(observed, cluster);
  if (!found) throw new KubeError("there is no control plane");
  if (found.outputs.stopped) throw new KubeError("the cluster is stopped");
  const { body } = await azure
    .send("POST", pathOf(clusterAddress(azure, "/listClusterUserCredential")))
    .catch((error) => {
      throw error instanceof AzureError ? new KubeError(`the API's address cannot be had: ${error.message}`) : error;
    });
  const [{ value = "" } = {}] = (body as { kubeconfigs: { value: string }[] }).kubeconfigs;
  const { clusters, users } = parse(Buffer.from(value, "base64").toString());
  const { server, "certificate-authority-data": certificateAuthority } = clusters[0].cluster;
  // A cluster that does not use Entra ID admits only the certificate that comes with its address.
  if (users[0].user["client-key-data"]) return { server, certificateAuthority, remote: true, user: users[0].user };
  const plugin = tokenPlugin(azure, KEPT_VARIABLES, ["--target", "aks"]);
  return {
    server,
    certificateAuthority,
    remote: true,
    // The subscription tells az which of its accounts and tenants is meant, whatever its default is by then.
    user: {
      exec: { ...plugin, env: [...(plugin.env ?? []), { name: "AZURE_SUBSCRIPTION_ID", value: azure.subscription }] },
    },
    token: async () => (await azure.token(KUBERNETES_SCOPE)).token,
  };
}

export const apiAccessOf = (props: Partial<ClusterProps>) => ({
  public: !props["apiServerAccessProfile.enablePrivateCluster"],
  allow: allowedBy(props),
});

/** What to do when this machine fails to reach the API, by where it fails. */
export function apiFixes({ caller }: Azure, observed: readonly Live[]) {
  const props = liveOf(observed, cluster)[0]?.props ?? {};
  const remedy =
    props.tags?.[ADOPTED_TAG] && !props["aadProfile.enableAzureRBAC"]
      ? "add one of its Entra groups to access.admins"
      : "`slipway apply` gives that role, which takes up to five minutes to count";
  return {
    ...routeFixes(apiAccessOf(props)),
    authorisation: `the API does not admit ${caller.objectId} as an administrator: ${remedy}`,
  };
}
