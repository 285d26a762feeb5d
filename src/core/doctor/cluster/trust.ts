import { isIPv4 } from "node:net";
import type { V1CertificateSigningRequest, V1ConfigMap, V1EndpointSlice, V1Service } from "@kubernetes/client-node";
import { unlessApiFails } from "../../kube/api.ts";
import { addressOf, isControlPlaneNode, type Node } from "../../kube/nodes.ts";
import type { Evidence } from "../diagnosis.ts";

// What kubelets and pods are handed so that they and the API server find and trust each other. These only explain a
// failure that has been seen, so what may not be read is passed over.

export interface Explanation {
  evidence: string;
  fix: string;
}

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";

/** What became of a kubelet's last request for a serving certificate, if it got none. */
export async function whyNoCertificate({ list }: Evidence, node: Node): Promise<Explanation | undefined> {
  const ofKubelets = `${REQUESTS}?fieldSelector=${encodeURIComponent("spec.signerName=kubernetes.io/kubelet-serving")}`;
  const last = (await list<V1CertificateSigningRequest>(ofKubelets).catch(unlessApiFails))
    ?.filter(({ spec }) => spec.username === `system:node:${node.metadata.name}`)
    .toSorted((a, b) => `${a.metadata?.creationTimestamp}`.localeCompare(`${b.metadata?.creationTimestamp}`))
    .at(-1);
  if (!last || last.status?.certificate) return undefined;
  const name = last.metadata?.name;
  const request = `its request ${name} for a serving certificate`;
  const { conditions = [] } = last.status ?? {};
  const refusal = conditions.find(({ type }) => type !== "Approved");
  if (refusal) {
    return {
      evidence: `${request}: ${refusal.type}: ${refusal.message}`,
      fix: "deal with that, and restart its kubelet",
    };
  }
  if (conditions.length === 0) {
    const fix = `check the request, and run \`kubectl certificate approve ${name}\``;
    return { evidence: `${request} waits to be approved`, fix };
  }
  const fix = "kube-controller-manager signs these: look at its log and its --cluster-signing flags";
  return { evidence: `${request} is approved, and nothing signs it`, fix };
}

const certificatesIn = (pem = "") => pem.replace(/\s/g, "").match(/BEGINCERTIFICATE-+[^-]+/g) ?? ([] as string[]);

async function wrongAuthority({ get, access }: Evidence): Promise<Explanation | undefined> {
  const root = await get<V1ConfigMap>("/api/v1/namespaces/default/configmaps/kube-root-ca.crt").catch(unlessApiFails);
  const trusted = certificatesIn(atob((await access)?.certificateAuthority ?? ""));
  const given = certificatesIn(root?.data?.["ca.crt"]);
  if (!root || trusted.length === 0 || given.some((each) => trusted.includes(each))) return undefined;
  return {
    evidence: "the ConfigMap kube-root-ca.crt, which pods trust, lacks the CA by which the kubeconfig trusts the API",
    fix: "unless a proxy stands before the API, correct kube-controller-manager's --root-ca-file",
  };
}

async function wrongEndpoints({ get, nodes }: Evidence): Promise<Explanation | undefined> {
  const path = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes";
  const [slice, all] = await Promise.all([
    get<V1EndpointSlice>(path).catch(unlessApiFails),
    nodes().catch(unlessApiFails),
  ]);
  // A cloud's API servers are on no Node.
  const ours = all?.filter(isControlPlaneNode).map(addressOf) ?? [];
  const strays = slice?.endpoints?.flatMap(({ addresses }) => addresses).filter((each) => !ours.includes(each)) ?? [];
  if (ours.length === 0 || strays.length === 0) return undefined;
  return {
    evidence: `the Service default/kubernetes leads to ${strays.join(", ")}, which no control plane has`,
    fix: "unless that is a load balancer's address, correct kube-apiserver's --advertise-address",
  };
}

async function unnamedAddress({ get, serverCertificate }: Evidence): Promise<Explanation | undefined> {
  const [service, certificate] = await Promise.all([
    get<V1Service>("/api/v1/namespaces/default/services/kubernetes").catch(unlessApiFails),
    serverCertificate().catch(unlessApiFails),
  ]);
  const address = service?.spec?.clusterIP ?? "";
  // A proxy before the API shows a certificate of its own.
  if (!isIPv4(address) || certificate?.subject?.CN !== "kube-apiserver") return undefined;
  if (certificate.subjectaltname?.split(", ").includes(`IP Address:${address}`)) return undefined;
  return {
    evidence: `the API server's certificate does not name ${address}, at which pods call it`,
    fix: "issue apiserver.crt again with that address, as `kubeadm init phase certs apiserver` does once the old one is moved away",
  };
}

/** Why pods may not get through to the API, by what they are told of it. */
export const whyPodsLackApi = async (evidence: Evidence): Promise<Explanation | undefined> =>
  (await Promise.all([wrongAuthority(evidence), wrongEndpoints(evidence), unnamedAddress(evidence)])).find(Boolean);
