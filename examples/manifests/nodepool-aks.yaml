# Lets node auto-provisioning on aks launch machines. Copy it beside the cluster file, and list it after that add-on:
#
#   addons: [karpenter, { name: nodepool, manifest: ./nodepool-aks.yaml }]
apiVersion: karpenter.azure.com/v1beta1
kind: AKSNodeClass
metadata:
  name: general
spec:
  imageFamily: Ubuntu
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: general
spec:
  # AKS launches nothing beyond these, so they are the ceiling of the bill.
  limits: { cpu: 64, memory: 256Gi }
  disruption:
    consolidationPolicy: WhenEmptyOrUnderutilized
    consolidateAfter: 5m
    # How many nodes may be replaced at once, as for a new image or a new version of Kubernetes.
    budgets: [{ nodes: "10%" }]
  template:
    spec:
      nodeClassRef: { group: karpenter.azure.com, kind: AKSNodeClass, name: general }
      requirements:
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - { key: kubernetes.io/arch, operator: In, values: [amd64] }
        - { key: kubernetes.io/os, operator: In, values: [linux] }
        - { key: karpenter.azure.com/sku-family, operator: In, values: [D] }
