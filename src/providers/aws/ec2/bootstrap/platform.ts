import { CNI_PLUGINS_VERSION } from "../../../../core/catalog/versions.ts";
import { originOf } from "../../../../kubeadm/artifacts/origin.ts";
import type { NodeFile } from "../../../../kubeadm/bootstrap/cloud-config.ts";
import { auditLogOf } from "../../../../kubeadm/bootstrap/hardening.ts";
import { systemdUnits } from "../../../../kubeadm/bootstrap/units.ts";
import { BOOT_SCRIPT, type Platform } from "../../../../kubeadm/bootstrap/user-data.ts";
import { DRAIN_HOOK, type Ec2Cluster } from "./contract.ts";
import { cloudControllerImage, FLANNEL, FLANNEL_PLUGIN } from "./images.ts";
import { cloudController, flannel, flannelFiles } from "./manifests.ts";
import audit from "./scripts/audit.sh?raw";
import aws from "./scripts/aws.sh?raw";
import controlPlane from "./scripts/control-plane.sh?raw";
import machine from "./scripts/machine.sh?raw";
import software from "./scripts/software.sh?raw";
import worker from "./scripts/worker.sh?raw";

/** Each node lists the control planes' addresses under this name in its hosts file. */
export const API_NAME = "api.slipway.internal";

const PROVIDERS = "/etc/slipway/credential-providers";

function ecrLogin(dnsSuffix: string): NodeFile[] {
  const provider = {
    name: "ecr",
    apiVersion: "credentialprovider.kubelet.k8s.io/v1",
    matchImages: [`*.dkr.ecr.*.${dnsSuffix}`],
    defaultCacheDuration: "6h",
  };
  const config = { apiVersion: "kubelet.config.k8s.io/v1", kind: "CredentialProviderConfig", providers: [provider] };
  return [
    { path: `${PROVIDERS}.json`, content: JSON.stringify(config) },
    { path: `${PROVIDERS}/ecr`, content: `#!/bin/sh\nexec ${BOOT_SCRIPT} log_in_to_ecr\n`, executable: true },
  ];
}

export function ec2Platform(cluster: Ec2Cluster, role: "control plane" | "worker"): Platform {
  const origin = originOf(cluster.source);
  const isWorker = role === "worker";
  const network = cluster.hasOwnCni
    ? { images: [], files: [], manifests: [] }
    : { images: [FLANNEL, FLANNEL_PLUGIN], files: flannelFiles(cluster.podCidr), manifests: flannel(API_NAME) };
  const logGroup = !isWorker && cluster.logGroup;
  return {
    scripts: { aws, machine, software, ...(logGroup && { audit }), "ec2-role": isWorker ? worker : controlPlane },
    values: {
      REGION: cluster.region,
      DNS_SUFFIX: cluster.dnsSuffix,
      PARAMETERS: cluster.parameters,
      WANTED_VERSION: cluster.version,
      RELEASE_URL: origin.release,
      CNI_URL: origin.cni,
      CNI_VERSION: CNI_PLUGINS_VERSION,
      REGISTRY_URL: origin.describesReleases ? origin.registry(FLANNEL) : "",
      PLATFORM_IMAGES: isWorker ? network.images : [...network.images, cloudControllerImage(cluster.version)],
      ...(logGroup && { LOG_GROUP: logGroup, AUDIT_LOG: auditLogOf(cluster.own) }),
      ...(isWorker && { DRAIN_HOOK: DRAIN_HOOK.name, DRAIN_SECONDS: String(DRAIN_HOOK.seconds - 30) }),
    },
    files: [...systemdUnits, ...network.files, ...ecrLogin(cluster.dnsSuffix)],
    tuning: {
      // AWS does not say which ciphers a load balancer's health check offers. With RSA it is known to pass.
      keyAlgorithm: "RSA-2048",
      // Not for the API server, which refuses the flag from 1.33.
      controllerManagerFlags: { "cloud-provider": "external" },
      controllerManagerFolders: {},
      environment: {},
      kubeletFlags: {
        "cloud-provider": "external",
        "image-credential-provider-config": `${PROVIDERS}.json`,
        "image-credential-provider-bin-dir": PROVIDERS,
      },
      kubelet: { serializeImagePulls: false },
      // The node sizes the connection table itself, and never shrinks it as kube-proxy would.
      kubeProxy: { conntrack: { maxPerCore: 0 } },
    },
    manifests: [...network.manifests, ...cloudController(cluster, API_NAME)],
  };
}
