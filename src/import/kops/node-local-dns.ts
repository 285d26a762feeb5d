import { nthAddress, parseCidr } from "../../core/util/cidr.ts";
import { textsBy } from "../draft.ts";
import type { Setting } from "../setting.ts";
import { placeholderFor } from "../variables.ts";
import { amountsOf, chartFor, DELIVERY_HERO } from "./charts.ts";

// The cache answers at CoreDNS's own address too. So no kubelet has to know of it, and pods have DNS before it runs.

const KOPS_SERVICE_RANGE = "100.64.0.0/13";
/** kOps's choice. The chart's 8080 is a port that others on the host's network want too. */
const HEALTH_PORT = 3989;

const cacheIn = (spec: Setting) => spec.get("kubeDNS.nodeLocalDNS");

/** IPVS holds the addresses of Services itself, so the cache cannot have CoreDNS's. */
const hasIpvs = (spec: Setting) => spec.get("kubeProxy.proxyMode").peek() === "ipvs";

/** The cache's own address on each node, if the new cluster gets one. */
export function cacheAddressOf(spec: Setting): string | undefined {
  if (!cacheIn(spec).get("enabled").flag() || hasIpvs(spec)) return undefined;
  return cacheIn(spec).get("localIP").text() ?? "169.254.20.10";
}

/** The chart has to know CoreDNS's address, so with a cache the range of Services is not left to a default. */
export function serviceRangeOf(spec: Setting): string | undefined {
  const given = spec.either("serviceClusterIPRange", "networking.serviceClusterIPRange").text();
  return given ?? (cacheAddressOf(spec) && KOPS_SERVICE_RANGE);
}

export function nodeLocalDnsOf(spec: Setting): unknown {
  const [name, cache] = ["node-local-dns", cacheIn(spec)];
  if (hasIpvs(spec)) {
    const fix =
      "take proxyMode out and import the file again; or list a cache's manifest under addons, and put its address in each pool's kubelet.clusterDNS";
    return cache.lose(fix, "with IPVS the cache cannot answer at CoreDNS's address");
  }
  const message = `${name} comes from Delivery Hero's chart, and also answers at CoreDNS's address, which pods ask`;
  cache.note(message, "keep its config.dnsServer at the tenth address of network.serviceCidr", true);
  const range = serviceRangeOf(spec) ?? "";
  const forwards = cache.get("forwardToKubeDNS").flag();
  return chartFor(
    cache,
    name,
    { chart: `${DELIVERY_HERO}/${name}`, chartVersion: "2.9.2" },
    {
      config: {
        localDns: cacheAddressOf(spec),
        dnsServer: parseCidr(range) ? nthAddress(range, 10) : placeholderFor("tenth address of serviceCidr"),
        // Otherwise it listens on all addresses, of which systemd-resolved has one.
        bindIp: true,
        healthPort: HEALTH_PORT,
        upstreamServers: forwards ? "__PILLAR__CLUSTER__DNS__" : undefined,
      },
      // kOps sets no limit, and the chart's could be less than the request.
      resources: { requests: amountsOf(cache, "Request"), limits: null },
      podAnnotations: textsBy(cache.get("podAnnotations")),
    },
  );
}
