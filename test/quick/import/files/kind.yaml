kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
name: dev
featureGates: { ContainerStopSignals: true }
networking: { podSubnet: 10.200.0.0/16 }
nodes:
  - role: control-plane
    kubeadmConfigPatches:
      - |
        kind: InitConfiguration
        nodeRegistration:
          kubeletExtraArgs:
            node-labels: ingress-ready=true
      - |
        kind: ClusterConfiguration
        apiServer:
          extraArgs:
            event-ttl: 3h
    extraPortMappings:
      - { containerPort: 30080, hostPort: 18080, listenAddress: 127.0.0.1 }
  - role: worker
    labels: { tier: web }
    extraMounts:
      - { hostPath: ., containerPath: /src, readOnly: true }
