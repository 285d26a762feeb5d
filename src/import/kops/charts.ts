import type { Draft } from "../draft.ts";
import type { Setting } from "../setting.ts";

// The add-ons that kOps has built in and Slipway has not. Each comes over as a chart, with kOps's settings as values.

export const DELIVERY_HERO = "oci://ghcr.io/deliveryhero/helm-charts";

/** An entry of `addons` for one of kOps's. `source` is the entry's own `chart`, `repo` and `chartVersion`. */
export function chartFor(addon: Setting, name: string, source: Draft, values: Draft): unknown {
  addon.get("image").differs(`${name} has the image that its chart names`, "name another in the add-on's values");
  return addon.as({ name, ...source, namespace: "kube-system", values });
}

/** Of `Request` or `Limit`. */
export const amountsOf = (addon: Setting, sort: string): Draft => ({
  cpu: addon.get(`cpu${sort}`),
  memory: addon.get(`memory${sort}`),
});

export function certManagerOf(manager: Setting): unknown {
  const issuer = manager.get("defaultIssuer").unless();
  const nameservers = manager.get("nameservers").items();
  const gates = manager.get("featureGates").entries();
  const source = { chart: "oci://quay.io/jetstack/charts/cert-manager", chartVersion: "v1.19.1" };
  return chartFor(manager, "cert-manager", source, {
    crds: { enabled: true },
    ingressShim: issuer && { defaultIssuerName: issuer, defaultIssuerKind: "ClusterIssuer" },
    podDnsPolicy: nameservers.length > 0 ? "None" : undefined,
    podDnsConfig: { nameservers },
    featureGates: gates.map(([gate, value]) => `${gate}=${value.flag() ?? value.text()}`).join() || undefined,
  });
}

export function problemDetectorOf(detector: Setting): unknown {
  const name = "node-problem-detector";
  const message = `${name} comes from Delivery Hero's chart, which watches the kernel and file systems, but not systemd`;
  detector.note(message, "list other monitors in the add-on's settings.log_monitors", true);
  const source = { chart: `${DELIVERY_HERO}/${name}`, chartVersion: "2.4.1" };
  return chartFor(detector, name, source, {
    // As with kOps it runs on every node, where the chart tolerates only NoSchedule.
    tolerations: [{ operator: "Exists" }],
    resources: { requests: amountsOf(detector, "Request"), limits: amountsOf(detector, "Limit") },
  });
}

export function snapshotControllerOf(controller: Setting): unknown {
  const name = "snapshot-controller";
  controller.note(`${name} comes from the chart of the project Piraeus`, "name another chart if you prefer one");
  // Helm cannot install the class in the release that brings its CRD, so one that is asked for stays unread.
  controller.skipIf({ installDefaultClass: false });
  return chartFor(controller, name, { chart: name, repo: "https://piraeus.io/helm-charts", chartVersion: "5.2.0" }, {});
}
