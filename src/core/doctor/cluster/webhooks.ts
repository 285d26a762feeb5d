import type {
  V1APIGroupList,
  V1APIResourceList,
  V1CustomResourceDefinition,
  V1ValidatingWebhook,
  V1ValidatingWebhookConfiguration,
} from "@kubernetes/client-node";
import { FEW, unlessApiFails } from "../../kube/api.ts";
import { gather } from "../../util/concurrency.ts";
import type { Diagnosis, Evidence, Problem } from "../diagnosis.ts";
import { refusalsOf } from "../probes/dry-run.ts";
import { readyIn, slicesOf } from "../services.ts";
import { workloadsOf } from "../workloads.ts";

const KINDS = ["validatingwebhookconfigurations", "mutatingwebhookconfigurations"];

/** Without these no pod starts, or no node stays Ready. */
const VITAL = ["*", "*/*", "pods", "nodes", "leases"];

const resourcesOf = ({ rules = [] }: V1ValidatingWebhook) => [
  ...new Set(rules.flatMap((rule) => rule.resources ?? [])),
];

async function whyUnserved(evidence: Evidence, service?: { namespace: string; name: string }) {
  const isUnserved = service && readyIn(await slicesOf(evidence, service)).length === 0;
  return isUnserved ? `its Service ${service.namespace}/${service.name} has no ready pod` : undefined;
}

/** The webhooks of one configuration mostly share a server, and some operators have hundreds. */
const MOST_TRIED = 4;

async function whyDown(evidence: Evidence, webhook: V1ValidatingWebhook, position: number) {
  const { name, clientConfig, rules = [] } = webhook;
  const unserved = await whyUnserved(evidence, clientConfig.service);
  if (unserved) return unserved;
  // One that is behind a URL, or that answers wrongly, shows only in what it refuses.
  const isOfIt = (message = "") => message.includes(`failed calling webhook "${name}"`);
  const { readOnly, patient } = evidence.probing;
  const mayTry = !readOnly && !patient && position < MOST_TRIED;
  const tried = mayTry ? await Promise.all(rules.slice(0, 2).map((rule) => refusalsOf(evidence, rule))) : [];
  return tried.flat().find(isOfIt) ?? (await workloadsOf(evidence)).find(({ refusal }) => isOfIt(refusal))?.refusal;
}

export const webhookDown: Diagnosis = {
  id: "webhook-down",
  link: "admission",
  description:
    "An admission webhook that must be asked does not answer. A warning unless it guards pods, nodes or leases",
  async look(evidence) {
    const lists = await Promise.all(
      KINDS.map((kind) =>
        evidence.list<V1ValidatingWebhookConfiguration>(`/apis/admissionregistration.k8s.io/v1/${kind}`),
      ),
    );
    const binding = lists.flatMap((configurations, index) =>
      configurations.flatMap(({ metadata, webhooks = [] }) =>
        webhooks
          .filter(({ failurePolicy }) => failurePolicy !== "Ignore")
          .map((webhook, position) => ({ webhook, position, owner: `${KINDS[index]} ${metadata?.name}` })),
      ),
    );
    const problems = binding.map(async ({ webhook, position, owner }): Promise<Problem[]> => {
      const why = await whyDown(evidence, webhook, position);
      if (!why) return [];
      const resources = resourcesOf(webhook);
      const isVital = resources.some((resource) => VITAL.includes(resource));
      const what = resources.some((resource) => resource.startsWith("*"))
        ? "everything it matches"
        : resources.join(", ");
      return [
        {
          message: `the webhook ${webhook.name} does not answer, and so blocks changes to ${what}`,
          evidence: [why],
          fix: `${/x509|tls:/.test(why) ? "make its caBundle match its server's certificate" : "bring its server back"}, or remove it with \`kubectl delete ${owner}\``,
          severity: isVital ? undefined : "warning",
          breaks: ["admission"],
          follows: ["a node"],
        },
      ];
    });
    return (await Promise.all(problems)).flat();
  },
};

const MOST_DEFINITIONS = 40;

/** Only a kind with several versions is ever converted. Discovery tells those, where all definitions may be many megabytes. */
async function convertible(evidence: Evidence): Promise<string[]> {
  const { groups } = await evidence.get<V1APIGroupList>("/apis");
  const custom = groups.filter(({ name, versions }) => versions.length > 1 && !/^[^.]+$|\.k8s\.io$/.test(name));
  const names = await gather(
    custom.slice(0, MOST_DEFINITIONS),
    async ({ name, versions }) => {
      const oldest = await evidence
        .get<V1APIResourceList>(`/apis/${versions.at(-1)?.groupVersion}`)
        .catch(unlessApiFails);
      return oldest?.resources.flatMap((resource) => (resource.name.includes("/") ? [] : `${resource.name}.${name}`));
    },
    FEW,
  );
  return names.slice(0, MOST_DEFINITIONS);
}

export const conversionDown: Diagnosis = {
  id: "conversion-webhook-down",
  link: "add-ons",
  description:
    "A custom resource's conversion webhook has no pod, which stalls garbage collection and namespaces' deletion (a warning)",
  look: async (evidence) =>
    gather(
      await convertible(evidence),
      async (name): Promise<Problem | undefined> => {
        const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}`;
        const definition = await (await evidence.api).get<V1CustomResourceDefinition>(path).catch(unlessApiFails);
        const why = await whyUnserved(evidence, definition?.spec.conversion?.webhook?.clientConfig?.service);
        if (!why) return undefined;
        return {
          severity: "warning",
          message: `the conversion webhook of ${name} does not answer, so they cannot be listed, and garbage collection may stall`,
          evidence: [why],
          fix: "bring its pods back, or set the definition's conversion strategy to None",
          follows: ["a node"],
        };
      },
      FEW,
    ),
};
