import { type ContextEntry, type EvaluationResult, paginateSimulatePrincipalPolicy } from "@aws-sdk/client-iam";
import { changesNothing } from "../../../../core/checks/account.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { failure } from "../../../../core/util/error.ts";
import { allPages } from "../../client/reading.ts";
import { stamped } from "../../client/tags.ts";
import { callerPrincipal } from "../../kinds/iam/role.ts";
import { permissionsOf } from "../../kinds/kind.ts";
import { actionsIn, type Grants, LEASE } from "../../permissions/grants.ts";
import { arnIn, type Place, placeOf, type Reach, SCOPES } from "../../permissions/scopes.ts";
import type { AwsRule, AwsSituation } from "./situation.ts";

type Keys = Record<string, string[]>;

/** One action, on a resource as like the real one as can be known beforehand. */
interface Trial {
  action: string;
  resource: string;
  keys: Keys;
  /** `apply` will make this very call. */
  isSure: boolean;
}

interface Subject {
  name: string;
  /** That of a new one. */
  arn?: string;
  isSure: boolean;
}

/** The simulator denies an action on a resource of the wrong type. Other actions take their scope's first. */
const TYPES: [actions: RegExp, type: string][] = [
  [/InstanceProfile/, "instance-profile"],
  [/AccessPolicy|DeleteAccessEntry/, "access-entry"],
  [/(Update|Delete)Nodegroup/, "nodegroup"],
  [/^events:/, "rule"],
  [/(Update|Delete)Addon/, "addon"],
  [/(Update|Delete)PodIdentity/, "podidentityassociation"],
];

function trialsFor(place: Place, grants: Grants = [], { name, arn, isSure }: Subject): Trial[] {
  return grants.flatMap((grant) => {
    const [scope] = grant;
    const { Resource, Condition = {} }: Reach = SCOPES[scope](place) ?? {};
    const { Null: _absent, ...present } = Condition;
    const keys = Object.assign({}, ...Object.values(present));
    return (Resource ? actionsIn(grant) : []).map((action) => {
      const type = TYPES.find(([actions]) => actions.test(action))?.[1];
      const pattern = Resource?.find((each) => !type || each.includes(`:${type}/`)) ?? "*";
      const resource = scope.startsWith("made") ? (arn ?? "*") : pattern.replace(/\/\*$/, `/${name}`);
      // A policy may well name ids, which are not known here.
      return {
        action,
        resource,
        keys,
        isSure: isSure && !["tagged", "existingNetwork", "zones", "records"].includes(scope),
      };
    });
  });
}

/** One for each action that the changes take. */
function trialsOf({ client: aws, kinds, spec, resources, diff }: AwsSituation): Trial[] {
  const place = placeOf(spec, resources, aws.account);
  const making = diff.intents
    .filter(({ action }) => action === "create" || action === "replace")
    .flatMap(({ resource: { kind, name } }) => {
      const { create, arn } = permissionsOf(kinds, kind);
      return trialsFor(place, create, { name, arn: arn && arnIn(place, ...arn), isSure: true });
    });
  const altering = diff.intents
    .flatMap((intent) => (intent.action === "update" || intent.action === "replace" ? intent.live : []))
    .concat(diff.surplus)
    .flatMap(({ kind, name }) => trialsFor(place, permissionsOf(kinds, kind).later, { name, isSure: false }));
  const trials = [...altering, ...making, ...trialsFor(place, LEASE, { name: "lock/1", isSure: true })];
  const surestLast = trials.toSorted((a, b) => Number(a.isSure) - Number(b.isSure));
  return [...new Map(surestLast.map((trial) => [trial.action, trial])).values()];
}

/** The condition keys that every call has, or that a create has by its tags. */
function usualKeys({ client: aws, spec }: AwsSituation): Keys {
  const tags = stamped(aws, spec.name, spec.tags);
  return {
    "aws:RequestedRegion": [aws.region],
    "aws:TagKeys": Object.keys(tags),
    ...Object.fromEntries(Object.entries(tags).map(([key, value]) => [`aws:RequestTag/${key}`, [value]])),
  };
}

const CREATE_ROLE = "iam:CreateRole";
const BOUNDARY_KEY = "iam:permissionsboundary";

const entriesOf = (keys: Keys): ContextEntry[] =>
  Object.entries(keys).map(([ContextKeyName, values]) =>
    /TagKeys|RecordNames/.test(ContextKeyName)
      ? { ContextKeyName, ContextKeyType: "stringList", ContextKeyValues: values }
      : { ContextKeyName, ContextKeyType: "string", ContextKeyValues: values.slice(0, 1) },
  );

function judged(result: EvaluationResult, isSure: boolean) {
  const {
    EvalActionName: action = "",
    EvalDecision,
    OrganizationsDecisionDetail,
    ResourceSpecificResults = [],
  } = result;
  const missing = [result, ...ResourceSpecificResults].flatMap(({ MissingContextValues = [] }) =>
    MissingContextValues.map((key) => key.toLowerCase()),
  );
  // The simulator misjudges an organization's conditions, and the real call may have a key that it was not given.
  const byOrganization = OrganizationsDecisionDetail?.AllowedByOrganizations === false;
  const isCertain = !byOrganization && missing.every((key) => key === BOUNDARY_KEY);
  const wantsBoundary = action === CREATE_ROLE && (EvalDecision === "explicitDeny" || missing.includes(BOUNDARY_KEY));
  return { action, isError: isSure && isCertain, wantsBoundary, byOrganization };
}

async function denials(situation: AwsSituation, PolicySourceArn: string) {
  const usual = usualKeys(situation);
  const refused = async (ActionNames: string[], keys: Keys, ResourceArns?: string[]) => {
    const request = { PolicySourceArn, ActionNames, ResourceArns, ContextEntries: entriesOf({ ...usual, ...keys }) };
    const pages = paginateSimulatePrincipalPolicy({ client: situation.client.iam }, request);
    return (await allPages(pages, (page) => page.EvaluationResults)).filter(
      ({ EvalDecision }) => EvalDecision !== "allowed",
    );
  };
  // One action a call: on a named resource, IAM refuses to simulate some together.
  const oneByOne = (some: Trial[]) =>
    gather(
      some,
      async ({ action, keys, resource, isSure }) =>
        (await refused([action], keys, [resource])).map((result) => judged(result, isSure)),
      4,
    );
  // One call clears an administrator, but for a denial on some resources only. For roles that is common.
  const trials = trialsOf(situation);
  const others = trials.filter(({ action }) => action !== CREATE_ROLE);
  const [doubted, ofRoles] = await Promise.all([
    refused(
      others.map(({ action }) => action),
      {},
    ),
    oneByOne(trials.filter(({ action }) => action === CREATE_ROLE)),
  ]);
  const isDoubted = ({ action }: Trial) => doubted.some(({ EvalActionName }) => EvalActionName === action);
  return [...ofRoles, ...(await oneByOne(others.filter(isDoubted)))];
}

export const permissions: AwsRule = {
  id: "permissions",
  description:
    "IAM's simulator denies the caller what the changes take. Where it cannot be sure, as with an organization's policies, that is a warning",
  looksAt: "the caller's permissions",
  async *check(situation) {
    const { client: aws, spec, diff } = situation;
    if (changesNothing(diff) || aws.caller.endsWith(":root")) return;
    const caller = await callerPrincipal(aws);
    if (!caller) {
      const message = `IAM simulates only its users and roles, and does not know ${aws.caller}`;
      throw failure({ rule: "permissions", message, fix: "compare your permissions with `slipway policy`" });
    }
    const denied = await denials(situation, caller);
    for (const isError of [true, false]) {
      const some = denied.filter((each) => each.isError === isError);
      if (some.length === 0) continue;
      const actions = listOf(some.map(({ action }) => action).sort(), "and");
      const fix = some.every(({ byOrganization }) => byOrganization)
        ? "no grant lifts a service control policy: ask the organization's administrators which regions, machine types and tags it allows"
        : "grant what `slipway policy` prints";
      const verb = spec.aws.permissionsBoundary ? "correct" : "set";
      yield {
        ...(isError
          ? { message: `${caller} is denied ${actions}` }
          : { severity: "warning", message: `IAM's simulator denies ${caller} ${actions}, which \`apply\` may need` }),
        ...(some.some(({ wantsBoundary }) => wantsBoundary)
          ? {
              path: "aws.permissionsBoundary",
              fix: `${verb} aws.permissionsBoundary if the account demands one on new roles; otherwise ${fix}`,
            }
          : { fix }),
      };
    }
  },
};
