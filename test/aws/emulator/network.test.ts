import { expect, test } from "vitest";
import { aws, createNetwork, emulator, OWNED, REGION, refusal, resetBeforeEach, tagged } from "./support.ts";

resetBeforeEach();

const { ec2 } = aws;

async function createNat({ attached = true } = {}) {
  const network = await createNetwork();
  const InternetGatewayId = (await ec2.createInternetGateway({})).InternetGateway?.InternetGatewayId;
  if (attached) await ec2.attachInternetGateway({ InternetGatewayId, VpcId: network.VpcId });
  const { AllocationId } = await ec2.allocateAddress(tagged("elastic-ip"));
  const request = { AllocationId, SubnetId: network.SubnetId, ClientToken: network.VpcId, ...tagged("natgateway") };
  const NatGatewayId = (await ec2.createNatGateway(request)).NatGateway?.NatGatewayId;
  return { ...network, InternetGatewayId, AllocationId, NatGatewayId, request };
}

test("a network comes apart only in AWS's order, and leaves nothing", async () => {
  const { VpcId, SubnetId, subnetIds, InternetGatewayId, AllocationId, NatGatewayId } = await createNat();
  const RouteTableId = (await ec2.createRouteTable({ VpcId })).RouteTable?.RouteTableId;
  await ec2.createRoute({ RouteTableId, NatGatewayId, DestinationCidrBlock: "0.0.0.0/0" });
  await ec2.associateRouteTable({ RouteTableId, SubnetId });

  expect(await refusal(ec2.deleteSubnet({ SubnetId }))).toMatch(/^DependencyViolation/);
  expect(await refusal(ec2.deleteRouteTable({ RouteTableId }))).toMatch(/^DependencyViolation/);
  expect(await refusal(ec2.releaseAddress({ AllocationId }))).toMatch(/^InvalidIPAddress.InUse/);
  expect(await refusal(ec2.detachInternetGateway({ InternetGatewayId, VpcId }))).toMatch(/^DependencyViolation/);

  await ec2.deleteNatGateway({ NatGatewayId });
  const { RouteTables } = await ec2.describeRouteTables({ RouteTableIds: [`${RouteTableId}`] });
  expect(RouteTables?.[0]?.Routes).toContainEqual(expect.objectContaining({ NatGatewayId, State: "blackhole" }));
  await ec2.releaseAddress({ AllocationId });
  for (const id of subnetIds) await ec2.deleteSubnet({ SubnetId: id });
  await ec2.deleteRouteTable({ RouteTableId });
  expect(await refusal(ec2.deleteVpc({ VpcId }))).toMatch(/^DependencyViolation/);
  await ec2.detachInternetGateway({ InternetGatewayId, VpcId });
  await ec2.deleteInternetGateway({ InternetGatewayId });
  await ec2.deleteVpc({ VpcId });
  expect(await emulator.inventory(REGION)).toEqual({});
});

test("a client token makes one NAT gateway", async () => {
  const { request, NatGatewayId, subnetIds } = await createNat();
  expect((await ec2.createNatGateway(request)).NatGateway?.NatGatewayId).toBe(NatGatewayId);
  expect(await refusal(ec2.createNatGateway({ ...request, SubnetId: subnetIds[1] }))).toMatch(
    /^IdempotentParameterMismatch/,
  );
});

test("a NAT gateway fails later when there is no internet gateway or its address is taken", async () => {
  const { request } = await createNat();
  await ec2.createNatGateway({ ...request, ClientToken: "again" });
  await createNat({ attached: false });
  const { NatGateways = [] } = await ec2.describeNatGateways({});
  expect(NatGateways.map((nat) => nat.FailureCode)).toEqual([
    undefined,
    "Resource.AlreadyAssociated",
    "Gateway.NotAttached",
  ]);
});

test("every kind is tagged at birth, filtered by tag, and retagged", async () => {
  const { VpcId } = await createNat();
  await ec2.createVpc({ CidrBlock: "10.1.0.0/16", ...tagged("vpc") });
  await ec2.createSubnet({ VpcId, CidrBlock: "10.0.9.0/24", ...tagged("subnet") });
  await ec2.createInternetGateway(tagged("internet-gateway"));
  await ec2.createRouteTable({ VpcId, ...tagged("route-table") });
  await ec2.createVpcEndpoint({ VpcId, ServiceName: `com.amazonaws.${REGION}.s3`, ...tagged("vpc-endpoint") });
  await ec2.createLaunchTemplate({
    LaunchTemplateName: "nodes",
    LaunchTemplateData: { KeyName: "k" },
    ...tagged("launch-template"),
  });
  const { GroupId } = await ec2.createSecurityGroup({
    VpcId,
    GroupName: "a",
    Description: "a",
    ...tagged("security-group"),
  });
  const IpPermissions = [{ IpProtocol: "-1", UserIdGroupPairs: [{ GroupId }] }];
  await ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions, ...tagged("security-group-rule") });

  const Resources = (await ec2.describeTags(OWNED)).Tags?.map(({ ResourceId = "" }) => ResourceId);
  expect(Resources).toHaveLength(10);
  const Value = '<a> & "é"\n 007 ';
  await ec2.createTags({ Resources, Tags: [{ Key: "note", Value }] });
  await ec2.deleteTags({ Resources, Tags: [{ Key: "owner" }] });
  expect((await ec2.describeTags({})).Tags?.map((tag) => tag.Value)).toEqual(Array(10).fill(Value));
  expect((await ec2.describeNatGateways({ Filter: OWNED.Filters })).NatGateways).toEqual([]);
  expect(
    (await ec2.describeNatGateways({ Filter: [{ Name: "tag:note", Values: ["<a>*"] }] })).NatGateways,
  ).toHaveLength(1);
  expect(await refusal(ec2.describeVpcs({ Filters: [{ Name: "colour", Values: ["red"] }] }))).toMatch(
    /filter 'colour' is invalid/,
  );
  expect(await refusal(ec2.createTags({ Resources, Tags: [{ Key: "aws:x", Value: "" }] }))).toMatch(/reserved/);
});

test("security group rules have ids, refuse duplicates, and hold the groups that they name", async () => {
  const { VpcId } = await createNetwork();
  const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: "a", Description: "a" });
  const { GroupId: peer } = await ec2.createSecurityGroup({ VpcId, GroupName: "b", Description: "b" });
  const ssh = { IpProtocol: "tcp", FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: "10.0.0.0/8", Description: "ssh" }] };
  const IpPermissions = [ssh, { IpProtocol: "-1", UserIdGroupPairs: [{ GroupId: peer, Description: "peer" }] }];
  const { SecurityGroupRules = [] } = await ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions });
  expect(SecurityGroupRules).toMatchObject([
    { CidrIpv4: "10.0.0.0/8", FromPort: 22, Description: "ssh", IsEgress: false },
    { ReferencedGroupInfo: { GroupId: peer }, FromPort: -1, Description: "peer" },
  ]);
  for (const again of IpPermissions) {
    expect(await refusal(ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions: [again] }))).toMatch(
      /^InvalidPermission.Duplicate/,
    );
  }
  const wider = { ...ssh, IpRanges: [{ CidrIp: "192.168.0.0/16" }] };
  expect(
    (await ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions: [wider] })).SecurityGroupRules,
  ).toHaveLength(1);
  expect(await refusal(ec2.deleteSecurityGroup({ GroupId: peer }))).toMatch(/^DependencyViolation/);

  const SecurityGroupRuleIds = SecurityGroupRules.map(({ SecurityGroupRuleId = "" }) => SecurityGroupRuleId);
  await ec2.revokeSecurityGroupIngress({ GroupId, SecurityGroupRuleIds });
  expect(await refusal(ec2.revokeSecurityGroupIngress({ GroupId, SecurityGroupRuleIds }))).toMatch(
    /^InvalidSecurityGroupRuleId.NotFound/,
  );
  await ec2.deleteSecurityGroup({ GroupId: peer });
  const left = await ec2.describeSecurityGroupRules({ Filters: [{ Name: "group-id", Values: [`${GroupId}`] }] });
  expect(left.SecurityGroupRules?.map((rule) => rule.CidrIpv4).sort()).toEqual(["0.0.0.0/0", "192.168.0.0/16"]);
  expect(await refusal(ec2.createSecurityGroup({ VpcId, GroupName: "c", Description: "it's" }))).toMatch(
    /^InvalidParameterValue/,
  );
});

test("endpoints add routes or interfaces, and private DNS needs the VPC's host names", async () => {
  const { VpcId, SubnetId, subnetIds } = await createNetwork();
  const RouteTableIds = [`${(await ec2.createRouteTable({ VpcId })).RouteTable?.RouteTableId}`];
  const gateway = await ec2.createVpcEndpoint({ VpcId, ServiceName: `com.amazonaws.${REGION}.s3`, RouteTableIds });
  expect((await ec2.describeRouteTables({ RouteTableIds })).RouteTables?.[0]?.Routes?.[1]?.GatewayId).toBe(
    gateway.VpcEndpoint?.VpcEndpointId,
  );

  const request = {
    VpcId,
    ServiceName: `com.amazonaws.${REGION}.sts`,
    VpcEndpointType: "Interface" as const,
    SubnetIds: subnetIds,
    PrivateDnsEnabled: true,
  };
  expect(await refusal(ec2.createVpcEndpoint(request))).toMatch(/enableDnsHostnames/);
  await ec2.modifyVpcAttribute({ VpcId, EnableDnsHostnames: { Value: true } });
  const { VpcEndpoint } = await ec2.createVpcEndpoint(request);
  expect(await refusal(ec2.createVpcEndpoint(request))).toMatch(/conflicting DNS domain/);
  expect(await refusal(ec2.deleteSubnet({ SubnetId }))).toMatch(/^DependencyViolation/);
  await ec2.deleteVpcEndpoints({ VpcEndpointIds: [`${VpcEndpoint?.VpcEndpointId}`] });
  expect(await refusal(ec2.deleteSubnet({ SubnetId }))).toBe("accepted");
});

test("a route is replaced in place and an association moves to another table", async () => {
  const { VpcId, SubnetId, NatGatewayId, InternetGatewayId: GatewayId } = await createNat();
  const table = async () => `${(await ec2.createRouteTable({ VpcId })).RouteTable?.RouteTableId}`;
  const route = { RouteTableId: await table(), DestinationCidrBlock: "0.0.0.0/0" };
  await ec2.createRoute({ ...route, GatewayId });
  expect(await refusal(ec2.createRoute({ ...route, NatGatewayId }))).toMatch(/^RouteAlreadyExists/);
  await ec2.replaceRoute({ ...route, NatGatewayId });
  const { AssociationId } = await ec2.associateRouteTable({ RouteTableId: await table(), SubnetId });
  expect(await refusal(ec2.associateRouteTable({ RouteTableId: route.RouteTableId, SubnetId }))).toMatch(
    /^Resource.AlreadyAssociated/,
  );
  await ec2.replaceRouteTableAssociation({ AssociationId, RouteTableId: route.RouteTableId });

  const { RouteTables } = await ec2.describeRouteTables({
    Filters: [{ Name: "association.subnet-id", Values: [`${SubnetId}`] }],
  });
  expect(RouteTables?.[0]?.Routes?.map((each) => [each.GatewayId, each.NatGatewayId])).toEqual([
    ["local", undefined],
    [undefined, NatGatewayId],
  ]);
});
