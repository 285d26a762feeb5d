# Lets the built-in karpenter launch machines. Copy it beside the cluster file, and list it after that add-on:
#
#   addons: [karpenter, { name: nodepool, manifest: ./nodepool.yaml }]
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: general
spec:
  # Karpenter launches nothing beyond these, so they are the ceiling of the bill.
  limits: { cpu: 64, memory: 256Gi }
  disruption:
    consolidationPolicy: WhenEmptyOrUnderutilized
    consolidateAfter: 5m
    # How many nodes may be replaced at once, as for a new image or a new version of Kubernetes.
    budgets: [{ nodes: "10%" }]
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      expireAfter: 720h
      requirements:
        # For "spot", an account that has never had spot machines first needs
        # `aws iam create-service-linked-role --aws-service-name spot.amazonaws.com`.
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - { key: kubernetes.io/arch, operator: In, values: [amd64] }
        - { key: kubernetes.io/os, operator: In, values: [linux] }
        - { key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r] }
        - { key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ["4"] }
