import { all, KUBELET_FIELDS, type Model } from "./kubelet.ts";

const PERIODS = all("duration", "syncPeriod minSyncPeriod");
const RULES = { ...PERIODS, masqueradeBit: "whole", masqueradeAll: "flag" } as const;

/** KubeProxyConfiguration v1alpha1, without what is for Windows. */
export const KUBE_PROXY_FIELDS: Record<string, Model> = {
  ...all("text", "hostnameOverride bindAddress healthzBindAddress metricsBindAddress clusterCIDR portRange"),
  ...all("flag", "bindAddressHardFail enableProfiling"),
  mode: new Set(["iptables", "nftables", "ipvs"]),
  iptables: { ...RULES, localhostNodePorts: "flag" },
  nftables: RULES,
  ipvs: {
    ...PERIODS,
    ...all("duration", "tcpTimeout tcpFinTimeout udpTimeout"),
    scheduler: "text",
    excludeCIDRs: ["text"],
    strictARP: "flag",
  },
  conntrack: {
    ...all("whole", "maxPerCore min"),
    ...all("duration", "tcpEstablishedTimeout tcpCloseWaitTimeout udpTimeout udpStreamTimeout"),
    tcpBeLiberal: "flag",
  },
  clientConnection: { ...all("text", "kubeconfig acceptContentTypes contentType"), qps: "number", burst: "whole" },
  detectLocalMode: new Set(["ClusterCIDR", "NodeCIDR", "BridgeInterface", "InterfaceNamePrefix"]),
  detectLocal: all("text", "bridgeInterface interfaceNamePrefix"),
  nodePortAddresses: ["text"],
  featureGates: { "*": "flag" },
  logging: KUBELET_FIELDS.logging as Model,
  showHiddenMetricsForVersion: "text",
  configSyncPeriod: "duration",
  oomScoreAdj: "whole",
};
