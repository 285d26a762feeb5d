import { keyOf } from "../../../core/engine/resource.ts";
import { isOpen, meaningOf, placeholder, replacePlaceholders } from "../../../core/export/deferred-value.ts";
import { GUID } from "../aks/fields.ts";
import { armLiteral } from "../export/arm/write.ts";
import { type AzureExporters, armPart, azurePlaceholder, importId } from "../export/exporter.ts";
import { federatedCredential, identity } from "./identity.ts";
import { resourceGroup } from "./resource-group.ts";
import { markOf, roleAssignment, roleGuid } from "./role-assignment.ts";

export const identityExporters = {
  identity({ location, ...props }, it) {
    const tags = it.stamp(props.tags);
    return {
      topic: "iam",
      terraform: {
        type: "azurerm_user_assigned_identity",
        body: { name: it.name, resource_group_name: it.group, location, tags },
        id: importId(it.live),
      },
      arm: armPart(identity, [it.name], { location, tags }),
      shows: {
        [`${it.label}_client_id`]: {
          description: `The client id of the identity ${it.name}`,
          value: it.self("clientId"),
        },
      },
    };
  },

  federatedCredential: (props, { name, live }) => ({
    topic: "iam",
    terraform: {
      type: "azurerm_federated_identity_credential",
      body: {
        name,
        user_assigned_identity_id: props.parent,
        issuer: props.issuer,
        subject: props.subject,
        audience: props.audiences,
      },
      id: importId(live),
    },
    arm: armPart(federatedCredential, [name, name], props),
  }),

  roleAssignment({ parent: outer, namespace, roleName, principalId, ...props }, it) {
    const parent = namespace ? `${outer}/namespaces/${namespace}` : outer;
    const description = markOf(it) + it.name;
    // Whoever deploys may be a person or a program.
    const caller = meaningOf(principalId);
    const isCaller = caller !== undefined && isOpen(caller) && caller.name === "caller";
    const principalType = isCaller ? undefined : props.principalType;
    const firstCaller = isCaller && "The next person to apply would otherwise take the first one's place.";
    const idOf = (guid: string) =>
      `/subscriptions/${it.subscription}/providers/Microsoft.Authorization/roleDefinitions/${guid}`;
    const roleDefinitionId = idOf(
      props.roleDefinitionId
        ? roleGuid(props.roleDefinitionId)
        : placeholder({
            name: `${roleName} role`,
            description: `The GUID of the role ${roleName}, which \`az role definition list\` prints as its name`,
          }),
    );
    const role = GUID.test(roleGuid(roleName))
      ? { role_definition_id: roleDefinitionId }
      : { role_definition_name: roleName };
    const seed = armLiteral(replacePlaceholders(`${it.cluster} ${it.name}`, () => ""));
    const name = azurePlaceholder({
      name: it.name,
      description,
      arm: `guid(resourceGroup().id, ${seed}${isCaller ? `, ${principalId}` : ""})`,
    });
    return {
      topic: "iam",
      leftOut: { roleName: it.format === "arm" && "ARM takes a role by its id." },
      terraform: {
        type: "azurerm_role_assignment",
        body: {
          scope: parent ?? it.groupId,
          ...role,
          principal_id: principalId,
          principal_type: principalType,
          description,
        },
        id: importId(it.live),
        lifecycle: {
          ignore: {
            principal_id: firstCaller,
            description: firstCaller,
            scope:
              it.live && "Azure keeps the case that a scope was written in, and another would replace the assignment.",
          },
        },
      },
      arm: {
        ...armPart(roleAssignment, [name], { roleDefinitionId, principalId, principalType, description }),
        scope: parent,
      },
      // Its scope may be the group, by its id.
      after: it.graph.filter(({ kind }) => kind === resourceGroup.name).map(keyOf),
    };
  },
} satisfies Partial<AzureExporters>;
