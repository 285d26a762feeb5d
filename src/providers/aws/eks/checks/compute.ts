import coerce from "semver/functions/coerce.js";
import lt from "semver/functions/lt.js";
import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { minorOf } from "../../../../core/catalog/versions.ts";
import { errorIf, POOL_SIZES, repeats, rule, withPaths } from "../../../../core/checks/rule.ts";
import { childPath } from "../../../../core/spec/path.ts";
import { type BuiltInAddon, builtInOf, hasAddon } from "../../../../core/spec/spec.ts";
import { controllerTags } from "../../graph/addon-settings.ts";
import { DISCOVERY_TAG } from "../../kinds/karpenter/names.ts";
import {
  hasCoreAddons,
  hasDnsOnFargate,
  hasKarpenterOnFargate,
  hasOnlyAutoMode,
  POD_LABELS,
  selectorKey,
  selects,
  selectsNamespace,
} from "../compute.ts";
import type { EksSpec } from "../fields.ts";
import { hostsForKarpenter, KARPENTER_CHART, LEAST_KARPENTER } from "../karpenter.ts";
import { addonAccounts, irsaFor, toIrsa, usesIrsa } from "../service-accounts.ts";

const pathOf = ({ addons }: EksSpec, name: BuiltInAddon) =>
  `addons[${addons.findIndex((addon) => addon.kind === "builtIn" && addon.name === name)}]`;

/** Karpenter refuses a class that has one of these. */
const KARPENTERS_TAGS =
  /^(eks:eks-cluster-name|karpenter\.sh\/(nodepool|nodeclaim)|karpenter\.k8s\.aws\/ec2nodeclass)$|^kubernetes\.io\/cluster/;

const karpenter = rule(
  {
    "karpenter-needs-pool": "No pool has a node for Karpenter's controller, which cannot run on its own nodes",
    "karpenter-version": "Karpenter's chart is too old for the version of Kubernetes",
    "karpenter-tag": "A tag that Karpenter keeps for itself, or that has it discover the wrong subnets",
  },
  function* (spec: EksSpec) {
    const entry = builtInOf(spec, "karpenter");
    if (!entry) return;
    const path = pathOf(spec, "karpenter");
    if (hostsForKarpenter(spec) === 0 && !spec.aws.autoMode && !hasKarpenterOnFargate(spec)) {
      const mayTolerate = entry.values?.tolerations !== undefined && spec.pools.length > 0;
      const message = "Karpenter needs a Linux node of a pool, with no taint but CriticalAddonsOnly, to run on";
      const finding = {
        rule: "karpenter-needs-pool",
        path,
        message,
        fix: "add such a pool, of two nodes, or run it on Fargate",
      } as const;
      if (!mayTolerate) yield { ...finding, uses: [...POOL_SIZES, "aws.fargate[]", "pools[].taints[]", "pools[].os"] };
    }
    const chart = entry.version ?? KARPENTER_CHART.version;
    const minor = minorOf(spec.version ?? "");
    const least = LEAST_KARPENTER[minor];
    if (least && lt(coerce(chart) ?? least, least)) {
      const message = `Kubernetes ${spec.version} needs Karpenter ${least} or later, and this is ${chart}`;
      const fix = "first apply a newer version of it, or remove this line";
      yield { rule: "karpenter-version", path: `${path}.version`, uses: ["version"], message, fix };
    } else if (!entry.version && minor > Math.max(...Object.keys(LEAST_KARPENTER).map(Number))) {
      const message = `Karpenter ${chart} is not known to support Kubernetes ${spec.version}`;
      const fix = "give the add-on a `version` that Karpenter's compatibility matrix lists for it";
      yield { rule: "karpenter-version", severity: "warning", path, uses: ["version"], message, fix };
    }
    for (const key of Object.keys(spec.tags)) {
      const finding = {
        rule: "karpenter-tag",
        path: childPath("tags", key),
        underline: "key",
        fix: "remove it",
      } as const;
      if (KARPENTERS_TAGS.test(key)) yield { ...finding, message: `Karpenter sets ${key} itself` };
      if (key !== DISCOVERY_TAG) continue;
      const message = `the file's tags go on every subnet, and ${key} would have Karpenter launch nodes in the public ones`;
      yield { ...finding, message, fix: "remove it: Slipway puts it on the private subnets and the nodes' group" };
    }
  },
);

const scalers = rule(
  {
    "two-autoscalers":
      "Two of `autoscaler`, `karpenter` and Auto Mode would add nodes for the same pods. It is an error for `karpenter` with Auto Mode, and otherwise a warning",
  },
  function* (spec: EksSpec) {
    const { autoMode } = spec.aws;
    if (autoMode && hasAddon(spec, "karpenter")) {
      const message = "Auto Mode includes Karpenter, and this add-on would overwrite its CRDs";
      const path = pathOf(spec, "karpenter");
      yield { rule: "two-autoscalers", path, message, fix: "remove this, or autoMode", seeAlso: "aws.autoMode" };
    }
    const rival = autoMode ? "Auto Mode" : hasAddon(spec, "karpenter") && "Karpenter";
    if (!rival || !hasAddon(spec, "autoscaler") || spec.pools.length === 0) return;
    yield {
      rule: "two-autoscalers",
      severity: "warning",
      path: pathOf(spec, "autoscaler"),
      message: `the autoscaler and ${rival} would each add a node for the same pending pod, and each remove nodes afterwards`,
      fix: "remove the autoscaler, unless taints keep the pools' pods and the others apart",
    };
  },
);

const autoMode = rule(
  {
    "needless-on-auto-mode":
      "Auto Mode does the job of a built-in add-on. A warning, unless `storage` has settings that it cannot take",
    "auto-mode-limit":
      "Warning: a setting, such as `tags`, does not apply to the nodes and volumes that Auto Mode creates",
    "auto-mode-network":
      "Auto Mode is combined with `cni: none`, or with control-plane subnets that should get no nodes",
  },
  function* (spec: EksSpec) {
    if (!spec.aws.autoMode) return;
    const clash = { rule: "auto-mode-network", fix: "remove this, or autoMode", seeAlso: "aws.autoMode" } as const;
    if (bringsOwnCni(spec)) {
      yield { ...clash, path: "network.cni", message: "Auto Mode's nodes run no CNI but their own" };
    }
    if (spec.network.existing?.controlPlaneSubnetIds) {
      const message = "Auto Mode launches its nodes in the control plane's subnets, which the file keeps free of nodes";
      yield { ...clash, path: "network.existing.controlPlaneSubnetIds", message };
    }
    const needless: BuiltInAddon[] = [
      "load-balancer-controller",
      ...(hasOnlyAutoMode(spec) ? ["autoscaler" as const] : []),
    ];
    for (const name of needless.filter((each) => hasAddon(spec, each))) {
      const message = `Auto Mode does the job of ${name}`;
      const fix = `remove it${name === "autoscaler" ? "" : ", once no load balancer is its own"}`;
      yield { rule: "needless-on-auto-mode", severity: "warning", path: pathOf(spec, name), message, fix };
    }
    const storage = hasOnlyAutoMode(spec) ? builtInOf(spec, "storage") : undefined;
    if (storage?.values || storage?.version) {
      const message = "with no pool, storage is Auto Mode's own disk driver, which takes no values and no version";
      yield { rule: "needless-on-auto-mode", path: pathOf(spec, "storage"), message, fix: "write its name alone" };
    }
    const limit = { rule: "auto-mode-limit", severity: "warning" } as const;
    const ownClass = "give your NodePools a NodeClass of your own that says the same";
    if (Object.keys(controllerTags(spec.tags)).length > 0) {
      const message = "the machines, volumes and load balancers that Auto Mode makes do not get these tags";
      yield { ...limit, path: "tags", message, fix: ownClass };
    }
    if (spec.encryption.disks) {
      const message = "this key encrypts the volumes of claims, but not the disks of Auto Mode's nodes";
      yield { ...limit, path: "encryption.disks", message, fix: ownClass };
    }
    if (spec.access.ssh && spec.pools.length === 0) {
      yield { ...limit, path: "access.ssh", message: "Auto Mode's nodes run no SSH server", fix: "remove it" };
    }
    if (hasAddon(spec, "storage") && spec.pools.length > 0) {
      const message = "volumes of the default class attach only to the pools' nodes";
      const fix = "give the claims of pods on Auto Mode's nodes the class auto-encrypted";
      yield { ...limit, path: pathOf(spec, "storage"), message, fix };
    }
  },
);

const nodePolicies = rule(
  {
    "no-such-nodes":
      "`aws.nodePolicies` is set, and the file has no Karpenter, Auto Mode or Fargate, whose nodes would use it",
  },
  function* (spec: EksSpec) {
    const { nodePolicies, autoMode, fargate } = spec.aws;
    if (nodePolicies.length === 0 || autoMode || fargate.length > 0 || hasAddon(spec, "karpenter")) return;
    yield {
      rule: "no-such-nodes",
      path: "aws.nodePolicies",
      uses: ["addons", "aws.autoMode", "aws.fargate"],
      message:
        "these policies are for the nodes of Karpenter, Auto Mode and Fargate, and the file uses none of the three",
      fix: "move them to the `policies` of a pool",
    };
  },
);

const MOST_LABELS = 5;

const fargate = rule(
  {
    "fargate-selector": "A selector of `aws.fargate` is listed twice, or has more than five labels",
    "fargate-identity":
      "Pods that count on Pod Identity would run on Fargate, which has none. A warning where labels decide that",
    "fargate-without-dns": "CoreDNS has no node pool to run on, and no Fargate selector matches it",
  },
  function* (spec: EksSpec) {
    const selectors = withPaths(spec.aws.fargate, "aws.fargate");
    for (const { path, first } of repeats(selectors, selectorKey)) {
      const message = "this selector is listed twice";
      yield { rule: "fargate-selector", path, message, fix: "remove this one, or the first", seeAlso: first };
    }
    for (const [selector, at] of selectors) {
      const count = Object.keys(selector.labels).length;
      if (count > MOST_LABELS) {
        const message = `EKS takes ${MOST_LABELS} labels in a selector, and this has ${count}`;
        yield { rule: "fargate-selector", path: `${at}.labels`, message, fix: "remove some" };
      }
      for (const [identity, path] of withPaths(spec.identities, "identities")) {
        if (usesIrsa(identity) || !selectsNamespace(selector, identity.namespace)) continue;
        const message = `Fargate has no Pod Identity, and ${count > 0 ? "may run" : "runs"} the pods of ${identity.namespace}`;
        const fix = 'write "method: irsa" here, or narrow the selector';
        yield { rule: "fargate-identity", ...errorIf(count === 0), path, message, fix, seeAlso: at };
      }
      for (const { addon, path, ...account } of addonAccounts(spec)) {
        const isSelected = selects(selector, account.namespace, POD_LABELS[addon]);
        if (!path || !isSelected || irsaFor(spec, account)) continue;
        const message = `Fargate has no Pod Identity, and would run the add-on ${addon}, which needs it`;
        yield {
          rule: "fargate-identity",
          path,
          message,
          fix: `${toIrsa(spec, addon)}, or narrow the selector`,
          seeAlso: at,
        };
      }
    }
    const hasDnsOnNodes = spec.pools.length > 0 || (spec.aws.autoMode && hasCoreAddons(spec));
    if (selectors.length > 0 && !hasDnsOnNodes && !hasDnsOnFargate(spec)) {
      yield {
        rule: "fargate-without-dns",
        path: "aws.fargate",
        uses: ["aws.fargate[]", "pools", "addons"],
        message: "pods on Fargate need CoreDNS, which has nowhere to run without a node pool",
        fix: "add { namespace: kube-system, labels: { k8s-app: kube-dns } }, or a pool",
      };
    }
  },
);

export const COMPUTE_RULES = { autoMode, fargate, karpenter, nodePolicies, scalers };
