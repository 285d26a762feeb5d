import pLimit from "p-limit";
import {
  atCreation,
  DISRUPTS_IF_REMOVED,
  type FieldRule,
  type FieldRules,
  type Found,
  IN_THE_NAME,
  isCompared,
  type Kind,
} from "../../../core/engine/kind.ts";
import { FREE } from "../../../core/plan/meters.ts";
import { parseAddress } from "../../../core/util/cidr.ts";
import type { NodeFile } from "../../../kubeadm/bootstrap/cloud-config.ts";
import {
  createObject,
  findObjects,
  idOf,
  inspect,
  labelArguments,
  type ObjectKind,
  removeObject,
  retrySeconds,
} from "../runtime/objects.ts";
import { launchOptions, podmanCreateArguments } from "../runtime/podman-host.ts";
import type { Labels, Runtime } from "../runtime/runtime.ts";
import { LABELS } from "./volume.ts";

/** What all of a cluster's containers have in common. */
export interface ContainerProps {
  image: string;
  /** The cluster's, or else `host` or `none`, which have no id and give no address. */
  network: string;
  /** A container cannot start on a network that was made again under the same name. */
  networkId?: string;
  address?: string;
  isolated: boolean;
  volumes: { name: string; at: string; readOnly?: boolean }[];
  labels: Labels;
  state: string;
}

export interface ContainerOutputs {
  /** Milliseconds since 1970. */
  startedAt: number;
  containerId: string;
}

export interface Description {
  Id: string;
  Name: string;
  State: { Status: string; StartedAt: string };
  Config: { Labels: Labels | null };
  Mounts: { Type: string; Name?: string }[];
}

interface Launch {
  flags: string[];
  command?: string[];
  /** Copied in before each start, so that they show in no argument and no description. `isNew`: it has never run. */
  files?(isNew: boolean): NodeFile[];
}

const PLACE_LABEL = "slipway-place";

export const containerObject = (name: string): ObjectKind<Description> => ({
  type: "container",
  name,
  labelsOf: ({ Config }) => Config.Labels,
});

/** A kind of container that is kept running. */
export function containerKind<Props extends ContainerProps>(
  name: string,
  ownFields: FieldRules<Omit<Props, keyof ContainerProps>>,
  launch: (runtime: Runtime, props: Props) => Launch,
): Kind<Runtime, Props, ContainerOutputs> {
  const object = containerObject(name);
  const compared = Object.entries<FieldRule<unknown>>(ownFields).flatMap(([field, rule]) =>
    isCompared(rule) ? field : [],
  );
  const kind: Kind<Runtime, ContainerProps, ContainerOutputs> = {
    name,
    seconds: 1,
    fields: {
      networkId: "replace",
      state: "update",
      image: atCreation("a worker's version is in its name, and control planes are replaced one by one"),
      network: atCreation("`networkId` stands for it"),
      address: atCreation("a container keeps the address that it was given"),
      isolated: atCreation("it is the network's"),
      volumes: IN_THE_NAME,
      labels: LABELS,
      ...ownFields,
    },
    usage: FREE,
    risks: DISRUPTS_IF_REMOVED,
    exclusive: true,
    find: async (runtime) => (await findObjects(runtime, object)).map(foundContainer),
    create(runtime, container, props) {
      const recorded = JSON.stringify(props, ["image", "network", "networkId", "address", ...compared]);
      const labels = { ...props.labels, [PLACE_LABEL]: recorded };
      return runContainer(runtime, object, container, { ...props, labels }, launch(runtime, props as Props));
    },
    update: (runtime, found, props) =>
      startContainer(runtime, found, props.isolated, launch(runtime, props as Props).files),
    delete: (runtime, found) => removeObject(runtime, "container", found.name),
    retrySeconds,
  };
  return kind as Kind<Runtime, Props, ContainerOutputs>;
}

function foundContainer({ Id, Name, State, Config, Mounts }: Description): Found<ContainerProps, ContainerOutputs> {
  const name = Name.replace(/^\//, "");
  const labels = Config.Labels ?? {};
  // A stopped container's description has no address, so it is kept in a label, with the properties that are compared.
  const place: Pick<ContainerProps, "image" | "network" | "networkId" | "address"> = JSON.parse(
    labels[PLACE_LABEL] ?? "{}",
  );
  const volumes = Mounts.flatMap((mount) =>
    mount.Type === "volume" && mount.Name ? [idOf("volume", mount.Name)] : [],
  );
  return {
    name,
    id: idOf("container", name),
    props: { ...place, labels, state: State.Status },
    remark: State.Status === "running" ? undefined : "it is not running",
    outputs: { startedAt: Date.parse(State.StartedAt), containerId: Id },
    uses: [idOf("network", place.network), ...new Set(volumes)],
  };
}

/** Fixed, so that neighbours need not forget an old one when the container starts again. Docker sees to that itself. */
const macOf = (address: string) =>
  `0253${parseAddress(address)?.toString(16).padStart(8, "0")}`.replace(/..(?!$)/g, "$&:");

/**
 * What was running comes back with Docker's daemon, or with podman-restart.service. That service would start an
 * isolated cluster without `launchOptions`, and so turn the host into a router.
 */
const restartFlags = ({ program }: Runtime, { isolated }: ContainerProps) =>
  program === "docker" ? ["--restart=unless-stopped"] : isolated ? [] : ["--restart=always"];

/** Docker would add those of its config.json, which a command in a node would then take to the API. */
const NO_PROXIES = ["http_proxy", "https_proxy", "all_proxy"].flatMap((name) =>
  [name, name.toUpperCase()].map((variable) => `--env=${variable}=`),
);

// Podman 4 locks a new container's volumes in any order, so two that share volumes can wait for each other for ever.
const oneAtATime = pLimit(1);

async function runContainer(
  runtime: Runtime,
  kind: ObjectKind<Description>,
  name: string,
  props: ContainerProps,
  { flags, command = [], files }: Launch,
) {
  const { image, network, address, volumes, labels } = props;
  const args = [
    ...createArguments(runtime),
    ...["--name", name, "--hostname", name, ...labelArguments(runtime, kind.name, name, labels)],
    ...["--network", network, ...(address ? ["--ip", address] : []), ...restartFlags(runtime, props)],
    ...(address && runtime.program === "podman" ? ["--mac-address", macOf(address)] : []),
    ...(runtime.program === "docker" ? NO_PROXIES : []),
    ...volumes.flatMap((volume) => ["--volume", `${volume.name}:${volume.at}${volume.readOnly ? ":ro" : ""}`]),
    ...flags,
    image,
    ...command,
  ];
  const create = () => oneAtATime(() => createObject(runtime, kind, name, args));
  const created = await create().catch(async (error) => {
    if (!(await removeRemnant(runtime, name, image))) throw error;
    return create();
  });
  return startContainer(runtime, foundContainer(created), props.isolated, files);
}

/** Podman, if it is itself killed while creating, leaves a record without labels that holds on to the name. */
async function removeRemnant(runtime: Runtime, name: string, image: string): Promise<boolean> {
  if (runtime.program !== "podman") return false;
  const all = await runtime.run(["ps", "--all", "--external", "--format", "{{.Names}} {{.Image}} {{.Command}}"]);
  if (!all.split("\n").includes(`${name} ${image} storage`)) return false;
  await removeObject(runtime, "container", name);
  return true;
}

/** The platform is named, since DOCKER_DEFAULT_PLATFORM may ask for one that is only emulated. */
export const createArguments = (runtime: Runtime): string[] => [
  ...(runtime.program === "podman"
    ? [...podmanCreateArguments(), "--http-proxy=false"]
    : ["create", `--platform=linux/${runtime.architecture}`]),
  // The console is read back from the log, whatever the host's default driver.
  `--log-driver=${runtime.program === "podman" ? "k8s-file" : "json-file"}`,
  ...["--pull", "never", "--security-opt", "label=disable"],
];

async function copyInto(runtime: Runtime, container: string, files: NodeFile[]): Promise<void> {
  if (files.length === 0) return;
  const { tarOf } = await import("../../../kubeadm/artifacts/tar.ts");
  const input = tarOf(files.map(({ path, content }) => ({ name: path.slice(1), text: content, isPrivate: true })));
  await oneAtATime(() => runtime.run(["cp", "-", `${container}:/`], { input }));
}

/** Brings a container to a fresh start, or lets a paused one go on. */
export async function startContainer(
  runtime: Runtime,
  { name, props }: Found<{ state: string }>,
  isolated: boolean,
  files?: Launch["files"],
) {
  if (props.state === "paused") await runtime.run(["unpause", name]);
  else {
    if (props.state !== "exited" && props.state !== "created") await runtime.run(["stop", name]);
    await copyInto(runtime, name, files?.(props.state === "created") ?? []);
    await runtime.run(["start", name], await launchOptions(runtime, isolated));
  }
  const [description] = await inspect<Description>(runtime, "container", [name]);
  return foundContainer(description as Description);
}
