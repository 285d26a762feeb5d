import { SlipwayError } from "../../../core/util/error.ts";

const WAY_OUT =
  "let the subnet out on TCP 443 to mcr.microsoft.com, packages.aks.azure.com and packages.microsoft.com, in its security group, routes and firewall";

/** The exit codes of the script that sets a node up, from cse_helpers.sh in Azure/AgentBaker. */
const EXITS: [codes: number[], name: RegExp, cause: string, fix: string][] = [
  [[50], /OutboundConnFail/, "have no way out to the internet", WAY_OUT],
  [
    [51],
    /K8SAPIServerConnFail/,
    "cannot connect to the API server",
    "let the subnet out to it on TCP 443, and add the address that it leaves by to access.api.allow",
  ],
  [
    [52, 53],
    /K8SAPIServer\w*DNSLookupFail/,
    "cannot resolve the API server's name",
    "have the network's own DNS servers forward to 168.63.129.16, and link a private cluster's zone to their network",
  ],
  [[31, 33, 35, 36, 37, 41, 99], /DownloadTimeout/, "time out on their downloads", WAY_OUT],
  [[83, 84, 85], /GPUDriver/i, "cannot install the GPU driver", "use a machine and an os that AKS has a driver for"],
];

/** What stopped the nodes' set-up, if this reply is about their extension vmssCSE. `cause` goes on from "the nodes". */
export function setupFailure(reply: string): { cause: string; fix: string } | undefined {
  if (!/vmssCSE|VMExtension/i.test(reply)) return undefined;
  const code = Number(/exit(?:ed with| ?code| status)\W*(\d+)/i.exec(reply)?.[1]);
  const exit = code ? ` (vmssCSE exits with ${code})` : "";
  const [, , cause = "fail in their set-up script", fix = "read /var/log/azure/cluster-provision.log on one of them"] =
    EXITS.find(([codes, name]) => codes.includes(code) || name.test(reply)) ?? [];
  return { cause: cause + exit, fix };
}

/** An error as ARM writes it: under `error`, or flat. */
export interface ErrorDetail {
  code?: string;
  subcode?: string;
  message?: string;
  target?: string;
  details?: ErrorDetail[] | null;
}

/** The status of work that Azure accepted and that then failed. */
export const FAILED_LATER = 200;

const AGAIN = "then run the same command again";

export const CERTIFICATE_FAULT =
  /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|CERTIFICATE_VERIFY|self.signed certificate/i;
export const TRUST_THE_PROXY = "if a proxy opens TLS here, set REQUESTS_CA_BUNDLE to a PEM file with its certificate";

const FIXES: [reply: RegExp, fix: string][] = [
  [/^LinkedAuthorizationFailed/, "give that client a role on the linked scope, and a new role some minutes to count"],
  [/^AuthorizationFailed/, "give these credentials a role that allows that action on that scope"],
  [/^CustomRouteTableMissingPermission/, "give the cluster's identity Network Contributor on that route table"],
  [/^MissingSubscriptionRegistration/, "register that provider with `az provider register --namespace NAME`"],
  [/^(SubscriptionNotFound|InvalidSubscriptionId)/, "check azure.subscription against `az account list`"],
  [/^InvalidAuthenticationToken/, "sign in to the subscription's tenant, in the cloud that the region is in"],
  [/^RequestDisallowedByPolicy/, "make the file meet that policy, or ask for an exemption"],
  [/^RequestDisallowedByAzure.*(MFA|multi-?factor)/is, "sign in with a second factor: run `az logout` and `az login`"],
  [
    /^(RequestDisallowedByAzure|LocationIsOfferRestricted|AKSCapacity)/,
    "this subscription cannot have the cluster in this region: run `slipway destroy`, and then write another region",
  ],
  [
    /^ReadOnlyDisabledSubscription/,
    "reactivate the subscription in the Azure portal: its credit or its payment has lapsed",
  ],
  [/^AvailabilityZoneNotSupported/, "give that pool the `zones` that Azure names, or another machine"],
  [
    /^(VMSizeNotSupported|SkuNotAvailable)|VM size of .* is not allowed/,
    "give that pool a machine that Azure names, or one that `az vm list-skus` shows for the region",
  ],
  [/^(InsufficientSubnetSize|SubnetIsFull)/, "use a larger subnet, fewer nodes or a lower maxPods"],
  // After those, since their links have this word too.
  [/quota/i, "ask for more under Quotas in the Azure portal, or for fewer or smaller nodes"],
  [/^ScopeLocked/, "remove that management lock"],
  [/^InUse\w+CannotBeDeleted/, "remove what still uses it"],
  [/^UpgradeFailed.*(evict|drain)|PodDrainFailure/is, "loosen the disruption budget that holds that pod"],
  [/^InternalOperationError/, "run `slipway doctor`, which looks for what Azure does not say"],
  [/AllocationFailed|Overconstrained/, "choose another machine or other zones"],
];

export const replyOf = ({ code = "Unknown", subcode, message, details }: ErrorDetail): string =>
  [
    `${code}${subcode ? ` (${subcode})` : ""}: ${message?.trim() || "Azure gave no message"}`,
    ...(details ?? []).map(replyOf),
  ].join("; ");

export function fixFor(reply: string): string | undefined {
  const setup = setupFailure(reply);
  return setup ? `the nodes ${setup.cause}: ${setup.fix}` : FIXES.find(([pattern]) => pattern.test(reply))?.[1];
}

export class AzureError extends SlipwayError {
  /** Azure's code, a colon and its message. */
  readonly reply: string;
  /** No verdict on the request, which may or may not have been carried out. */
  readonly isPassing: boolean;

  constructor(
    readonly detail: ErrorDetail,
    /** Undefined if there was no answer. */
    readonly status?: number,
  ) {
    const reply = replyOf(detail);
    const isPassing = status === undefined || status === 408 || status === 429 || (status >= 500 && status !== 501);
    const known = isPassing ? "give Azure a few minutes" : fixFor(reply);
    const fix =
      status === undefined
        ? CERTIFICATE_FAULT.test(reply)
          ? TRUST_THE_PROXY
          : "check the network, HTTPS_PROXY and AZURE_RESOURCE_MANAGER_ENDPOINT"
        : (known ?? "deal with that cause");
    const rule = isPassing ? "azure-unavailable" : status === FAILED_LATER ? "azure-failed" : "azure-refused";
    const message = `${status === undefined ? "Azure does not answer:" : "Azure reports"} ${reply}`;
    super([{ rule, severity: "error", message, fix: `${fix}, ${AGAIN}` }]);
    this.reply = reply;
    this.isPassing = isPassing;
  }
}

/** For `catch`: lets these statuses pass as no error. */
export const unlessStatus =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!(error instanceof AzureError && statuses.includes(error.status ?? 0))) throw error;
  };

export const hasCode = (error: unknown, code: string): boolean =>
  error instanceof AzureError && error.detail.code === code;

export function unlessAbsent(error: unknown): undefined {
  if (hasCode(error, "SubscriptionNotFound")) throw error;
  return unlessStatus(404)(error);
}

const WORTH_WAITING: [reply: RegExp, seconds: number][] = [
  // AKS runs operations of its own, such as image upgrades.
  [
    /^(EtagMismatch|AnotherOperationInProgress|(OperationNotAllowed|Conflict).*(in.?progress|another operation))/is,
    1800,
  ],
  [/^(RetryableError|PreconditionFailed|ConcurrentFederatedIdentityCredentialsWrites|AKSOperationPreempted)/, 300],
  [/^(ResourceGroupBeingMoved|ResourcesBeingMoved|MoveCannotProceedWithResourcesNotInSucceededState)/, 1800],
  // Entra takes a while to show a new principal everywhere.
  [/^(PrincipalNotFound|ServicePrincipalNotFound)/, 120],
  // AKS checks its identity's role on a route table, an identity or a key at once, and a new role takes some minutes to count.
  [
    /^(CustomRouteTableMissingPermission|CustomKubeletIdentityMissingPermission|AzureKeyVaultKmsValidateIdentityPermission)/,
    300,
  ],
  // A deleted cluster lets go of its network slowly.
  [/^InUse\w+CannotBeDeleted/, 120],
];

/** For how many seconds an error is worth waiting out. After a 412 the next try reads the resource again. */
export function azureRetrySeconds(error: unknown): number {
  if (!(error instanceof AzureError)) return 0;
  if (error.isPassing) return 180;
  if (error.status === 412) return 60;
  return WORTH_WAITING.find(([reply]) => reply.test(error.reply))?.[1] ?? 0;
}
