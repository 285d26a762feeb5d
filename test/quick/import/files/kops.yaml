apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: { name: shop.k8s.local }
spec:
  cloudProvider: aws
  configBase: s3://state/shop.k8s.local
  kubernetesVersion: 1.34.1
  kubernetesApiAccess: [52.28.0.0/24]
  networkCIDR: 10.30.0.0/16
  networking: { calico: {} }
  kubeAPIServer: { eventTTL: 3h0m0s }
  kubelet: { anonymousAuth: false, maxPods: 60 }
  subnets:
    - { name: a, zone: eu-central-1a, type: Private }
    - { name: b, zone: eu-central-1b, type: Private }
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: { name: control-plane-a }
spec: { role: Master, machineType: m6i.large, minSize: 1, maxSize: 1, subnets: [a] }
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: { name: nodes }
spec:
  role: Node
  machineType: m6i.xlarge
  minSize: 2
  maxSize: 5
  subnets: [a, b]
  nodeLabels: { kops.k8s.io/instancegroup: nodes, tier: web }
