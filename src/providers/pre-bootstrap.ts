import { errorIf, poolsOf, rule } from "../core/checks/rule.ts";

interface Mistake {
  /** The systems on which it is one. */
  on: string[];
  shows: RegExp;
  /** Otherwise a script may guard the line, or mean it. */
  certain?: boolean;
  message: string;
  fix: string;
}

const DEBIAN_LIKE = ["ubuntu", "debian", "local"];
const LINUX = ["al2023", ...DEBIAN_LIKE];

/** Where a line runs this command whatever happens. */
const runs = (command: string) => new RegExp(`^(?:sudo )?(?:${command})(?:\\s|$)`, "m");

const BOOTSTRAP_VARIABLES =
  "USE_MAX_PODS|KUBELET_EXTRA_ARGS|CONTAINER_RUNTIME|DNS_CLUSTER_IP|SERVICE_IPV4_CIDR|B64_CLUSTER_CA|API_?SERVER_(?:URL|ENDPOINT)|ENABLE_DOCKER_BRIDGE";

const MISTAKES: Mistake[] = [
  {
    on: LINUX,
    shows: /^(?:#cloud-config|MIME-Version:|Content-Type: multipart|<powershell>|apiVersion: node\.eks\.aws)/,
    certain: true,
    message: "this is a whole piece of user data, and preBootstrap is run as a shell script",
    fix: "keep only the commands; labels, taints and maxPods have fields of their own",
  },
  {
    on: ["windows"],
    shows: /^(?:#!\/.*\b(?:ba)?sh\b|<powershell>|<script>)/,
    certain: true,
    message: "on Windows preBootstrap is run as a PowerShell file",
    fix: "write plain PowerShell, without tags around it",
  },
  {
    on: ["al2023"],
    shows: runs("/etc/eks/bootstrap\\.sh"),
    certain: true,
    message: "Amazon Linux 2023 has no working bootstrap.sh, and Slipway joins the node itself",
    fix: "remove that line; labels, taints and maxPods have fields of their own",
  },
  {
    on: ["al2023"],
    // Unless the script goes on to use the variable itself.
    shows: new RegExp(`^\\s*(?:export +)?(${BOOTSTRAP_VARIABLES})=(?![^]*\\$\\{?\\1\\b)`, "m"),
    message: "only Amazon Linux 2's bootstrap.sh read this variable, so the node would keep its defaults",
    fix: "remove it; labels, taints and maxPods have fields of their own",
  },
  {
    on: ["al2023"],
    shows:
      /^[^#\n]*\/etc\/(?:eks\/bootstrap\.sh|eks\/max-pods-calculator\.sh|profile\.d\/bootstrap\.sh|kubernetes\/kubelet\/kubelet-config\.json|systemd\/system\/kubelet\.service\.d\/10-kubelet-args\.conf)/m,
    message: "that file belongs to Amazon Linux 2's way of joining, and Amazon Linux 2023 neither has nor reads it",
    fix: "remove that line; labels, taints and maxPods have fields of their own",
  },
  {
    on: LINUX,
    shows: runs("(?:/usr/bin/)?(?:nodeadm init|kubeadm (?:init|join))"),
    message: "Slipway joins the node after this script, and a second join can break the first",
    fix: "remove that line",
  },
  {
    on: ["al2023"],
    shows: runs("apt|apt-get|amazon-linux-extras"),
    message: "Amazon Linux 2023 has neither apt nor amazon-linux-extras, so the script would fail",
    fix: "install packages with dnf",
  },
  {
    on: DEBIAN_LIKE,
    shows: runs("yum|dnf|amazon-linux-extras"),
    message: "these nodes have neither yum nor dnf, so the script would fail",
    fix: "install packages with apt-get",
  },
];

/** It knows the clouds' systems, and the targets share it, since a script written for one is rehearsed on another. */
export const preBootstrap = rule(
  {
    "script-not-run": "A pool has `preBootstrap`, and Bottlerocket runs no script",
    "script-unfit": "`preBootstrap` is written for another system, or joins the node by itself",
  },
  function* (spec) {
    // Only control planes on ec2 take a script.
    const controlPlanes = [{ ...spec.controlPlane, os: "al2023" }, "controlPlane"] as const;
    for (const [pool, at] of [controlPlanes, ...poolsOf(spec)]) {
      const script = pool.preBootstrap?.trimStart();
      if (!script) continue;
      const path = `${at}.preBootstrap`;
      const os = "os" in pool ? String(pool.os) : "local";
      if (os === "bottlerocket") {
        const message = "Bottlerocket takes settings as its user data, and runs no script";
        yield { rule: "script-not-run", path, message, fix: 'remove it, or use "os: al2023"', seeAlso: `${at}.os` };
      }
      const mistake = MISTAKES.find(({ on, shows }) => on.includes(os) && shows.test(script));
      if (!mistake) continue;
      const { message, fix, certain = false } = mistake;
      yield { rule: "script-unfit", ...errorIf(certain), path, uses: [`${at}.os`], message, fix };
    }
  },
);
