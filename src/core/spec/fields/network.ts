import { type Cidr, EVERYONE, formatCidr, parseAddress, parseCidr } from "../../util/cidr.ts";
import {
  choice,
  converted,
  either,
  type Fate,
  type FieldSet,
  field,
  flag,
  type Group,
  group,
  list,
  nonEmptyList,
  part,
  section,
  type Type,
  text,
  type Values,
  whole,
} from "../declare.ts";
import { DEFAULT_POD_CIDR, freeRange } from "../defaults.ts";
import { invalid, type Problem } from "../words.ts";

function rangeProblem(value: string, example: string, bitsFix: string): Problem | undefined {
  const range = parseCidr(value);
  if (!range) {
    const fix = `write four numbers up to 255, without leading zeros, and a prefix length, such as ${example}`;
    return invalid(value, "an IPv4 range", fix, "invalid-range");
  }
  if (!range.hostBits) return undefined;
  return {
    rule: "range-host-bits",
    message: `${value} does not start where a /${range.prefix} range starts`,
    fix: `write ${formatCidr(range)}, or ${bitsFix}`,
  };
}

const range = (example: string) =>
  text("an IPv4 range", example, (value) => rangeProblem(value, example, "keep the address with a longer prefix"));

const rangeOrAddress = text("an IPv4 range or address", "10.0.0.0/8", (value) =>
  parseAddress(value) === undefined
    ? rangeProblem(value, "10.0.0.0/8", `${value.split("/")[0]}/32 for that address alone`)
    : undefined,
);

export const sourceRange = converted(rangeOrAddress, (source) => (source.includes("/") ? source : `${source}/32`));

export const NETWORK = { edit: "refused", rehearsal: "left out: the cloud's network" } as const;
export const ACCESS = { edit: "in place", rehearsal: "left out: access rules" } as const;
export const DEFAULT_CIDR = "10.0.0.0/16";

export const cidr = field(range(DEFAULT_CIDR), "The range of the nodes' network.", {
  ...NETWORK,
  notWith: "existing",
  aliases: "cidrBlock vpcCidr networkCidr addressSpace",
});

export const ZONES = { ...NETWORK, ifBlank: "add a zone, or remove the line for the default" };
export const zoneNames = (example: string) => nonEmptyList(text("a zone's name", example, /^[a-z0-9][a-z0-9-]*$/));

export const zones = (example: string) =>
  field(either(whole(1, 6, 3), zoneNames(example)), "How many availability zones to use, or their names.", {
    ...ZONES,
    notWith: "existing",
    aliases: "availabilityZones azs",
  });

export const nat = <const T extends string = never>(others: T[], edit: Fate["edit"], note?: string) =>
  field<T | "single">(
    choice(["single", ...others], { perZone: "highlyAvailable", none: "disable false" }),
    "How nodes reach the internet: the NAT gateways.",
    {
      default: "single",
      notWith: "existing",
      aliases: "natGateway",
      note,
      edit,
      rehearsal: (way) => (way === "none" ? way : "single"),
    },
  );

export const podCidr = field(range(DEFAULT_POD_CIDR), "The range of pod addresses. Each node takes a /24 of it.", {
  default: DEFAULT_POD_CIDR,
  aliases: "podSubnet clusterCidr podNetworkCidr",
  edit: "refused",
  rehearsal: "kept",
});

export const serviceCidr = field(
  range("172.20.0.0/16"),
  "The range of Service addresses. The default moves aside if another range overlaps it.",
  {
    default: (others: { cidr?: Cidr; podCidr?: Cidr }) => freeRange([others.cidr, others.podCidr]) ?? "172.20.0.0/16",
    aliases: "serviceSubnet serviceIpv4Cidr serviceClusterIpRange",
    edit: "refused",
    rehearsal: "kept",
  },
);

export const cni = field(
  choice(["default", "none"]),
  "The pod network. With none, list your own CNI plugin in `addons`, and it is installed as soon as the API answers.",
  { default: "default", aliases: "disableDefaultCNI", edit: "refused", rehearsal: "kept" },
);

const subnetId = text("a subnet's id", "subnet-0a", /^(?:subnet-[0-9a-z]+|\/subscriptions\/\S+)$/);
export const subnetIds = part(nonEmptyList(subnetId), "Its subnets.", { required: true, aliases: "subnets" });

export const existing = <Ids>(ids: Type<Ids>) =>
  field(ids, "A network of your own, which is never changed or deleted.", NETWORK);

type Ours = "cidr" | "zones" | "nat";
/** A network of the user's has none of what describes one of ours. */
export type OursOrExisting<N> = "existing" extends keyof N
  ? Omit<N, Ours | "existing"> &
      (
        | ({ existing?: undefined } & Pick<N, Ours & keyof N>)
        | ({ existing: NonNullable<N["existing" & keyof N]> } & { [K in Ours]?: undefined })
      )
  : N;

export function network<F extends FieldSet>(fields: F) {
  const all: Group<unknown, unknown> = group(
    "Address ranges, availability zones and outbound internet access.",
    fields,
    {
      aliases: "networking vpc vnet kubernetesNetworkConfig",
    },
  );
  return all as Group<OursOrExisting<Values<F>>>;
}

const publicKey = text("a public key or its path", "~/.ssh/id_ed25519.pub", (value) => {
  if (value.trim() && !value.includes("PRIVATE KEY")) return undefined;
  return {
    rule: "invalid-value",
    message: value.trim() ? "this is a private key, which must stay on your machine" : "the public key is empty",
    fix: "give the public half, such as ~/.ssh/id_ed25519.pub",
  };
});

/** `edits` says what it takes on the target to change `api.public` and `ssh.publicKey`. */
export function access<F extends FieldSet, A extends FieldSet = Record<never, never>>(
  edits: Record<"public" | "publicKey", Fate["edit"]>,
  more: F,
  ofApi = {} as A,
) {
  const api = group("The Kubernetes API's endpoint.", {
    public: field(flag, "Whether the API has an endpoint on the internet. If absent, a private one stays private.", {
      ...ACCESS,
      default: true,
      aliases: "publicAccess endpointPublicAccess clusterEndpointPublicAccess privateCluster clusterEndpoints",
      edit: edits.public,
    }),
    allow: field(
      nonEmptyList(sourceRange),
      "Who may reach the public endpoint, or on ec2 a private one. Nodes always can. If absent, a running cluster keeps its list.",
      {
        ...ACCESS,
        default: (endpoint: { public?: boolean }) => (endpoint.public === false ? [] : [EVERYONE]),
        ifBlank: 'add a range; or write "allow: [0.0.0.0/0]" for everyone, or "public: false" in its place for nobody',
        aliases: "allowList whitelist publicAccessCidrs authorizedIpRanges cidrs",
      },
    ),
    ...ofApi,
  });
  const keyAndSources = section({
    publicKey: field(
      converted(publicKey, (key) => key.trim()),
      "A path, or the key itself.",
      { ...ACCESS, required: true, aliases: "sshKey sshPublicKey publicKeyPath key", edit: edits.publicKey },
    ),
    allow: field(list(sourceRange), "Who may reach port 22.", { ...ACCESS, default: [], otherwise: "nobody" }),
  });
  const ssh = field(keyAndSources, "SSH to the nodes. Without it, port 22 is closed.", {
    ...ACCESS,
    edit: edits.publicKey,
  });
  return group("Who can reach the cluster.", { api, ssh, ...more });
}
