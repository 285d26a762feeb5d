import { dnsSettingsOf, EXTERNAL_DNS, ON_LINUX, outputsOf, type Parts } from "../../../core/addons/recipes.ts";
import type { Live } from "../../../core/engine/observe.ts";
import type { KubeObject } from "../../../core/kube/objects.ts";
import { cloudOf } from "../catalog/index.ts";
import type { AksSpec } from "./fields.ts";
import { groupIn } from "./graph/facts.ts";
import { DNS_IDENTITY, identityName } from "./graph/identity-names.ts";

const SETTINGS = "external-dns-azure";

/** It signs in by workload identity, and keeps the zones of one resource group: that of its `domains`, or the cluster's. */
export function externalDns(spec: AksSpec): Parts {
  const values = {
    ...ON_LINUX,
    ...dnsSettingsOf(spec),
    provider: { name: "azure" },
    serviceAccount: { name: DNS_IDENTITY.serviceAccount },
    podLabels: { "azure.workload.identity/use": "true" },
    extraVolumes: [{ name: "azure", configMap: { name: SETTINGS } }],
    extraVolumeMounts: [{ name: "azure", mountPath: "/etc/kubernetes", readOnly: true }],
  };
  function adapt(objects: KubeObject[], built: readonly Live[]): KubeObject[] {
    const { id, clientId } = outputsOf<{ id: string; clientId: string }>(
      built,
      "azure.identity",
      identityName(spec.name, DNS_IDENTITY),
    );
    const prefix = `${identityName(spec.name, DNS_IDENTITY)}-zones`;
    const zones = built.find(({ kind, name }) => kind === "azure.role-assignment" && name === prefix);
    const settings = {
      cloud: cloudOf(spec.region).names.kubernetes,
      subscriptionId: id.split("/")[2],
      resourceGroup: zones ? groupIn(Reflect.get(zones.outputs, "id")) : spec.azure.resourceGroup,
      useWorkloadIdentityExtension: true,
    };
    const annotations = { "azure.workload.identity/client-id": clientId };
    return [
      {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: SETTINGS },
        data: { "azure.json": JSON.stringify(settings) },
      },
      ...objects.map((object) =>
        object.kind === "ServiceAccount" ? { ...object, metadata: { ...object.metadata, annotations } } : object,
      ),
    ];
  }
  return { ...EXTERNAL_DNS, values, adapt };
}
