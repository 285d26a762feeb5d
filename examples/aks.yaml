# AKS with a system pool, spot nodes for batch work, and a service account that may read Key Vault secrets.
apiVersion: slipway/v1
name: shop
target: aks
region: swedencentral
pools:
  - { name: system, machine: Standard_D4s_v5, min: 2, max: 3 }
  - { name: batch, machine: Standard_D8s_v5, spot: true, min: 0, max: 10 }
azure: { tier: standard }
addons: [ingress]
identities:
  - { serviceAccount: shop/api, policies: [Key Vault Secrets User] }
