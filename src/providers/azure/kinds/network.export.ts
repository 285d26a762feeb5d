import { GUARDED, onlyIn } from "../../../core/export/exporter.ts";
import { LIFT_FILE } from "../../../core/export/terraform/guard.ts";
import { block, fromApi } from "../../../core/export/terraform/hcl.ts";
import { shellWord } from "../../../kubeadm/bootstrap/shell.ts";
import { armLiteral } from "../export/arm/write.ts";
import { type AzureExporters, armPart, importId } from "../export/exporter.ts";
import { NODE_SUBNET, securityGroup, virtualNetwork } from "./network.ts";

export const networkExporters = {
  resourceGroup({ location, ...props }, it) {
    const tags = it.stamp(props.tags);
    const pairs = Object.entries(tags).map(([key, value]) => shellWord(`${key}=${value}`));
    return {
      topic: "network",
      terraform: {
        type: "azurerm_resource_group",
        body: { name: it.name, location, tags },
        id: importId(it.live),
        lifecycle: { keep: GUARDED },
      },
      manualSteps: [
        ...onlyIn("arm", it, {
          when: "before",
          text: "Create the resource group that the template is deployed into, unless it exists:",
          command: `az group create ${it.flags} --location ${location} --tags ${pairs.join(" ")}`,
        }),
        ...onlyIn("terraform", it, {
          when: it.live ? "removal" : "before",
          text: `The export owns the resource group ${it.name}. To use one that it does not, make azurerm_resource_group.${it.label} a data source, and take it out of ${LIFT_FILE}.`,
        }),
      ],
    };
  },

  securityGroup(props, it) {
    const tags = it.stamp(props.tags);
    const rules = props.securityRules.map(({ name, properties }) => block({ name, ...fromApi(properties) }));
    return {
      topic: "network",
      terraform: {
        type: "azurerm_network_security_group",
        body: { name: it.name, resource_group_name: it.group, location: props.location, security_rule: rules, tags },
        id: importId(it.live),
      },
      arm: armPart(securityGroup, [it.name], { ...props, tags }),
    };
  },

  virtualNetwork(props, it) {
    const tags = it.stamp(props.tags);
    const { addressPrefix, networkSecurityGroup } = props.subnets[0]?.properties ?? {};
    const [id, inGroup] = [importId(it.live), { resource_group_name: it.group }];
    const subnet = { suffix: NODE_SUBNET, id: `${id}/subnets/${NODE_SUBNET}` };
    return {
      topic: "network",
      leftOut: { "subnets.name": it.format === "terraform" && "The only subnet has a fixed name." },
      terraform: [
        {
          type: "azurerm_virtual_network",
          body: {
            name: it.name,
            ...inGroup,
            location: props.location,
            address_space: props["addressSpace.addressPrefixes"],
            tags,
          },
          id,
          lifecycle: { keep: GUARDED },
        },
        {
          ...subnet,
          type: "azurerm_subnet",
          attributes: { bareSubnetId: "id" },
          body: {
            name: NODE_SUBNET,
            ...inGroup,
            virtual_network_name: it.self("name"),
            address_prefixes: [addressPrefix],
          },
          lifecycle: { keep: GUARDED },
        },
        {
          // Its users wait for the guard, by taking the subnet's id from here.
          ...subnet,
          type: "azurerm_subnet_network_security_group_association",
          attributes: { subnetId: "subnet_id" },
          body: { subnet_id: it.self("bareSubnetId"), network_security_group_id: networkSecurityGroup?.id },
        },
      ],
      arm: {
        ...armPart(virtualNetwork, [it.name], { ...props, tags }),
        attributes: {
          subnetId: () => `resourceId('${virtualNetwork.type}/subnets', ${armLiteral(it.name)}, '${NODE_SUBNET}')`,
        },
      },
    };
  },
} satisfies Partial<AzureExporters>;
