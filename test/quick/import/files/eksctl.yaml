apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: Shop_Prod
  region: eu-central-1
  version: "1.34"
  tags: { team: shop }
vpc:
  cidr: 10.20.0.0/16
  nat: { gateway: HighlyAvailable }
  publicAccessCIDRs: [52.28.0.0/24]
cloudWatch:
  clusterLogging: { enableTypes: [api, audit], logRetentionInDays: 14 }
iam:
  withOIDC: true
  serviceAccounts:
    - metadata: { name: api, namespace: shop, labels: { tier: back } }
      tags: { owner: checkout }
      attachPolicyARNs: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess]
      wellKnownPolicies: { certManager: true, externalDNS: true }
iamIdentityMappings:
  - { arn: "arn:aws:iam::123456789012:role/operators", groups: [system:masters] }
managedNodeGroups:
  - <<: &private
      privateNetworking: true
      disablePodIMDS: true
    <<: &small
      volumeSize: 40
    name: web
    instanceTypes: [m6i.large, m5.large]
    spot: true
    minSize: 1
    maxSize: 4
    desiredCapacity: 2
    labels: { role: web }
    volumeThroughput: 250
nodeGroups:
  - <<: *small
    name: batch
    instancesDistribution:
      instanceTypes: [c6i.large]
      onDemandBaseCapacity: 1
      onDemandPercentageAboveBaseCapacity: 0
    desiredCapacity: 1
    taints: { batch: "true:NoSchedule" }
    iam:
      withAddonPolicies: { cloudWatch: true }
    preBootstrapCommands:
      - echo "$HOSTNAME ${PWD}" >/tmp/hello
addons:
  - name: vpc-cni
    configurationValues: '{"env": {"WARM_IP_TARGET": "2"}}'
  - name: aws-ebs-csi-driver
    attachPolicy:
      Statement: [{ Effect: Allow, Action: ["kms:CreateGrant"], Resource: "*" }]
    wellKnownPolicies: { ebsCSIController: true }
addonsConfig: { disableDefaultAddons: true }
