import { z } from "zod";
import { fail } from "../error.ts";
import { type Kind, plainKind, written } from "../kind.ts";
import { readBody } from "../request.ts";
import { nameOf, same, TYPES } from "../resource.ts";

const storedWorkspaces = plainKind(TYPES.workspace);

const WORKSPACE = z.object({ properties: z.looseObject({ retentionInDays: z.int().default(30) }).prefault({}) });

export const workspaces: Kind = {
  type: TYPES.workspace,
  put(arm, request, existing) {
    const { properties } = readBody(WORKSPACE, request.body);
    if (!/^[a-z\d][a-z\d-]{2,61}[a-z\d]$/i.test(nameOf(request.id)))
      fail("BadRequest", "The workspace's name is invalid.");
    if (properties.retentionInDays < 30 || properties.retentionInDays > 730)
      fail("InvalidParameter", "'RetentionInDays' property doesn't match the SKU limits.");
    return storedWorkspaces.put(arm, { ...request, body: { ...Object(request.body), properties } }, existing);
  },
};

const CATEGORIES = `kube-apiserver kube-audit kube-audit-admin kube-controller-manager kube-scheduler cluster-autoscaler
  cloud-controller-manager guard csi-azuredisk-controller csi-azurefile-controller csi-snapshot-controller`.split(
  /\s+/,
);

const SETTING = z.looseObject({
  workspaceId: z.string(),
  logs: z.array(z.looseObject({ category: z.enum(CATEGORIES), enabled: z.boolean() })).min(1),
});

/** Of clusters only. The answer has every category, and those that were not asked for are switched off. */
export const diagnosticSettings: Kind = {
  type: TYPES.diagnosticSetting,
  put(arm, { id, body }) {
    const sent = readBody(z.object({ properties: SETTING }), body).properties;
    if (arm.find(sent.workspaceId)?.type !== TYPES.workspace)
      fail("BadRequest", `There is no workspace ${sent.workspaceId}.`);
    const logs = CATEGORIES.map((category) => ({
      category,
      enabled: sent.logs.some((each) => each.category === category && each.enabled),
    }));
    arm.save({ id, name: nameOf(id), type: TYPES.diagnosticSetting, properties: { ...sent, logs } });
    return { status: 200 };
  },
};

const RULE = z.object({
  destinations: z.object({
    logAnalytics: z.array(z.object({ name: z.string(), workspaceResourceId: z.string() })).default([]),
  }),
  dataFlows: z.array(z.object({ streams: z.array(z.string()).min(1), destinations: z.array(z.string()).min(1) })),
});

const storedRules = plainKind(TYPES.collectionRule);

export const collectionRules: Kind = {
  type: TYPES.collectionRule,
  put(arm, request, existing) {
    const { location, properties } = readBody(z.object({ location: z.string(), properties: RULE }), request.body);
    const { logAnalytics } = properties.destinations;
    const invalid = (why: string) => fail("InvalidPayload", `Data collection rule is invalid: ${why}.`);
    if (nameOf(request.id).length > 64) invalid("its name is longer than 64 characters");
    for (const { workspaceResourceId: id } of logAnalytics) {
      if (!same(arm.find(id)?.location, location)) invalid(`there is no workspace ${id} in ${location}`);
    }
    for (const name of properties.dataFlows.flatMap((flow) => flow.destinations)) {
      if (!logAnalytics.some((each) => each.name === name)) invalid(`there is no destination ${name}`);
    }
    return storedRules.put(arm, request, existing);
  },
  remove(arm, { url }, { id }) {
    const associations = arm
      .all(TYPES.collectionAssociation)
      .filter((each) => same(each.properties.dataCollectionRuleId, id));
    if (associations.length > 0 && url.searchParams.get("deleteAssociations") !== "true") {
      fail("ExistingAssociationsPreventDelete", `Existing associations with ${nameOf(id)} prevent its deletion.`);
    }
    for (const each of [...associations, { id }]) arm.remove(each.id);
    return { status: 200 };
  },
};

const ASSOCIATION = z.object({ properties: z.looseObject({ dataCollectionRuleId: z.string() }) });

export const collectionAssociations: Kind = {
  type: TYPES.collectionAssociation,
  missing: "AssociationNotFound",
  put(arm, { id, body }, existing) {
    const { properties } = readBody(ASSOCIATION, body);
    const rule = properties.dataCollectionRuleId;
    if (!arm.find(rule)) fail("InvalidPayload", `The data collection rule ${rule} was not found.`);
    arm.save({ id, name: nameOf(id), type: TYPES.collectionAssociation, properties });
    return written(existing);
  },
};
