import { defaultKept } from "../../../../core/checks/default-kept.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { ADOPTED_TAG } from "../../../../core/engine/tags.ts";
import type { Finding } from "../../../../core/util/error.ts";
import { runningCluster } from "../../kinds/cluster.ts";
import { alike, valueAt } from "../../kinds/fields.ts";
import { categoriesOf, diagnosticSetting, workspace } from "../../kinds/logs.ts";
import type { AksSpec } from "../fields.ts";
import type { AdoptedForm, Facts, Kept } from "../graph/facts.ts";
import { logTypesOf } from "../graph/logs.ts";
import { wantsCilium } from "../graph/network-policy.ts";

export function adoptedForm(observed: readonly Live[]): AdoptedForm | undefined {
  const running = runningCluster(observed);
  if (!running?.props.tags?.[ADOPTED_TAG]) return undefined;
  const { props, outputs } = running;
  const usesEntra = valueAt(props.passed ?? {}, "aadProfile.managed");
  return {
    signIn: props["aadProfile.enableAzureRBAC"] ? "Azure's roles" : usesEntra ? "Entra" : "certificates",
    hasSystemIdentity: alike(props["identity.type"], "SystemAssigned"),
    hasOwnCni: props["networkProfile.networkPlugin"] === "none",
    inAksNetwork: !outputs.subnetId,
    provisionsNodes: props["nodeProvisioningProfile.mode"] === "Auto",
  };
}

/** What a running cluster keeps where its file is silent. */
export function keptBy(observed: readonly Live[]): Kept | undefined {
  const running = runningCluster(observed);
  const [[setting], [own]] = [liveOf(observed, diagnosticSetting), liveOf(observed, workspace)];
  return (
    running && {
      tier: running.props["sku.tier"],
      nodeGroup: running.outputs.nodeResourceGroup,
      hasCilium: running.props["networkProfile.networkDataplane"] === "cilium",
      logTypes: setting && categoriesOf(setting.props.logs),
      retentionDays: own?.props.retentionInDays,
      adopted: adoptedForm(observed),
    }
  );
}

export function* keptDefaults(spec: AksSpec, facts: Facts, observed: readonly Live[]): Iterable<Finding> {
  const props = runningCluster(observed)?.props;
  if (!props) return;
  const engine = props["networkProfile.networkPolicy"] ?? "none";
  if (engine === "none" && spec.network.policy === undefined && wantsCilium(spec) && !facts.kept?.adopted?.hasOwnCni) {
    const line = (value: boolean) => `network: { policy: ${value} }`;
    yield defaultKept("network.policy", "NetworkPolicy is not enforced", line(true), line(false));
  }
  if (engine !== "none" && spec.network.policy === false) {
    const message = `the cluster enforces NetworkPolicy with ${engine}, which stays`;
    const fix = 'to remove it, pass "networkProfile: { networkPolicy: none }" in azure.cluster.properties';
    const isPassed = JSON.stringify(spec.azure.cluster ?? {}).includes('"networkPolicy"');
    if (!isPassed) yield { rule: "aks-setting-kept", severity: "warning", path: "network.policy", message, fix };
  }
  if (spec.azure.logAnalyticsWorkspace && !spec.logs && logTypesOf(spec, facts).length === 0) {
    yield defaultKept("logs", "no audit log is kept", "logs: { types: [audit] }", "logs: { types: [] }");
  }
}
