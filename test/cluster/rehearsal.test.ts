import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ENFORCER_IMAGE } from "../../src/core/catalog/versions.ts";
import { sha256 } from "../../src/kubeadm/artifacts/files.ts";
import { blobOf, writeImage } from "../../src/kubeadm/artifacts/oci.ts";
import { obtainRegistryImage } from "../../src/kubeadm/artifacts/registry-image.ts";
import { layout, readRelease, storeRelease } from "../../src/kubeadm/artifacts/release.ts";
import { tarOf } from "../../src/kubeadm/artifacts/tar.ts";
import { standInCharts, WITH_HELM, writeFiles } from "../support/addons.ts";
import { ROOT, workspace } from "../support/cli.ts";
import { BUSYBOX, deployment, localCluster, packagesFolder, VERSION } from "../support/cluster.ts";
import { hostWithOutside, OUTSIDE } from "../support/sandbox.ts";

// An ec2 file is rehearsed from a mirror. The chart of `ingress` is ours, and runs the real Traefik. The image of the
// NetworkPolicy enforcer only waits, and the workers' nft says that their kernel has no nfqueue.

const TRAEFIK = "docker.io/library/traefik:v3.7.11";
const SOON = { timeout: 90_000, interval: 500 };

const preBootstrap = `printf '#!/bin/sh\\ncase "$*" in *queue*) exit 1 ;; esac\\nexec /usr/sbin/nft "$@"\\n' >/usr/local/sbin/nft
chmod +x /usr/local/sbin/nft
`;
const local = { ports: ["8080:80"], registry: 5001 };
const file = {
  ...{ apiVersion: "slipway/v1", name: "t-guides", target: "ec2", region: "us-east-2", version: "1.34" },
  pools: [{ name: "web", os: "debian", min: 1, max: 1, preBootstrap }],
  registries: { "docker.io": `http://${OUTSIDE}` },
  addons: ["ingress"],
  local,
};

const rbac = "rbac.authorization.k8s.io";
const traefikChart = () => [
  { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "traefik" } },
  {
    ...{ apiVersion: `${rbac}/v1`, kind: "ClusterRoleBinding", metadata: { name: "traefik" } },
    roleRef: { apiGroup: rbac, kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", name: "traefik", namespace: "ingress" }],
  },
  deployment(
    "traefik",
    { image: TRAEFIK, command: ["traefik", "--entrypoints.web.address=:8000", "--providers.kubernetesingress"] },
    { serviceAccountName: "traefik" },
  ),
  service("traefik", { type: "LoadBalancer", ports: [{ port: 80, targetPort: 8000 }] }),
];

function service(name, spec) {
  return { apiVersion: "v1", kind: "Service", metadata: { name }, spec: { selector: { app: name }, ...spec } };
}

const space = workspace();
const mirror = join(space.folder, "mirror");
let [host, cluster] = [];

/** BusyBox, and one more program. */
async function addImage(name, program) {
  const [base, scratch] = [`docker.io/library/${BUSYBOX}`, space.folder];
  const { layers } = JSON.parse(readFileSync(join(mirror, layout.manifest(base)), "utf8"));
  await writeImage({ folder: mirror, scratch }, name, [
    ...layers.map((layer) => ({ ...layer, file: join(mirror, layout.blob(base, layer.digest)) })),
    await blobOf(tarOf([{ ...program, executable: true }]), scratch),
  ]);
  // containerd asks for a manifest by its digest too.
  const manifest = readFileSync(join(mirror, layout.manifest(name)));
  writeFiles(mirror, { [layout.manifest(name, `sha256:${sha256(manifest)}`)]: manifest });
}

const slipway = (...args) => cluster.slipway([...args, "--local", "-f", "cloud.yaml"], { reject: true });
const curl = async (path) =>
  (await cluster.run("curl", ["-sSm5", "--noproxy", "*", `http://localhost:${path}`])).stdout;

beforeAll(async () => {
  const packages = await packagesFolder();
  await obtainRegistryImage("packages", { progress() {}, signal: new AbortController().signal });
  await execa("cp", ["--recursive", "--symbolic-link", packages, mirror]);
  const release = await readRelease(mirror, VERSION);
  rmSync(join(mirror, layout.release(VERSION)));
  await storeRelease(mirror, { ...release, images: { ...release.images, enforcer: ENFORCER_IMAGE } });
  await addImage(TRAEFIK, { name: "usr/bin/traefik", file: join(ROOT, ".tools/traefik/bin/traefik") });
  await addImage(ENFORCER_IMAGE, { name: "usr/bin/netpol", text: "#!/bin/sh\nexec sleep inf\n" });
  const { apiVersion, name, addons } = file;
  writeFiles(mirror, await standInCharts({ apiVersion, name, target: "local", addons }, traefikChart));

  host = await hostWithOutside(mirror);
  const env = { ...WITH_HELM, SLIPWAY_ARTIFACTS: `http://${OUTSIDE}`, SLIPWAY_CACHE: join(space.folder, "cache") };
  cluster = localCluster("t-guides-rehearsal", {}, { prefix: host.prefix, env });
  cluster.write(file, "cloud.yaml");
  await slipway("apply", "--yes");
});

afterAll(async () => {
  await cluster.cleanUp();
  host.stop();
  const { stdout } = await execa("podman", ["images", "--format", "{{.Repository}}:{{.Tag}}"]);
  for (const image of stdout.match(/\S*slipway\/\w+:.*-mirror-\S*/g) ?? []) await execa("podman", ["rmi", image]);
  space.remove();
});

test("an Ingress answers at localhost, from a controller that came through the file's registry mirror", async () => {
  const paths = ["foo", "bar"].map((name) => ({
    ...{ path: `/${name}`, pathType: "Prefix" },
    backend: { service: { name, port: { number: 8080 } } },
  }));
  await cluster.create(
    ...["foo", "bar"].flatMap((name) => [
      deployment(name, { command: ["sh", "-c", `echo ${name}-app >/${name}; httpd -f -p 8080 -h /`] }),
      service(name, { ports: [{ port: 8080 }] }),
    ]),
    {
      ...{ apiVersion: "networking.k8s.io/v1", kind: "Ingress", metadata: { name: "example" } },
      spec: { rules: [{ http: { paths } }] },
    },
  );
  await expect.poll(() => curl("8080/foo"), SOON).toBe("foo-app");
  await expect.poll(() => curl("8080/bar"), SOON).toBe("bar-app");
});

test("the rehearsal has the file's registry", async () => {
  expect(JSON.parse(await curl("5001/v2/_catalog"))).toEqual({ repositories: [] });
  const { data } = await cluster.get("configmap", "local-registry-hosting", "--namespace", "kube-public");
  expect(data["localRegistryHosting.v1"]).toContain("localhost:5001");
});

test("a node without nfqueue joins without the enforcer, and is named once there is a policy", async () => {
  const worker = (await cluster.get("nodes", "--selector", "slipway/pool=web")).items[0].metadata.name;
  const pods = (await cluster.get("pods", "--namespace", "kube-system", "--field-selector", `spec.nodeName=${worker}`))
    .items;
  expect(pods.map(({ metadata }) => metadata.name).join()).not.toContain("kube-network-policies");
  const spec = { podSelector: { matchLabels: { app: "none" } } };
  await cluster.create({ apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata: { name: "shut" }, spec });
  const { findings } = JSON.parse((await slipway("doctor", "--read-only", "--json")).stdout);
  expect(findings[0]).toMatchObject({
    rule: "network-policy-unenforced",
    message: expect.stringContaining("without nfqueue"),
    evidence: [expect.stringContaining(worker)],
  });
});
