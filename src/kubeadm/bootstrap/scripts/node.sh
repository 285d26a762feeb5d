# shellcheck shell=bash
# What control planes and workers have in common.

KUBEADM_CONFIG=$STATE/kubeadm.yaml

release() { jq -r "$1" /etc/slipway/release.json; }

start_containerd() {
  # "imports" would replace the CRI section as a whole, so the platform's settings go into the same file.
  cat >/etc/containerd/config.toml <<EOF
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$(release .images.pause)"
enable_unprivileged_ports = true
registry.config_path = "/etc/containerd/certs.d"
cni.bin_dir = "/opt/cni/bin"
containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"
containerd.runtimes.runc.options.SystemdCgroup = true
$(containerd_settings)
EOF
  systemctl restart containerd
}

# The kubelet serves this until a control plane has approved a real one, which those of an older release never do.
make_stopgap_certificate() {
  local pair=/var/lib/kubelet/pki/kubelet-server
  mkdir -p ${pair%/*}
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 3650 -subj /CN=stopgap -keyout $pair.key -out $pair.crt
}

# write_kubeadm_config FILTER [JQ_ARGUMENT...]: completes the configuration with what only this node knows.
write_kubeadm_config() {
  local filter=$1
  shift
  (
    umask 077
    jq -r --arg name "$(node_name)" --arg address "$(node_address)" --arg ignored "$(inapplicable_checks)" \
      --arg lacks "$(enforcer_lacks)" --slurpfile release /etc/slipway/release.json "$@" '
      def in_kind(kind; change): map(if .kind == kind then change else . end);
      .[0].nodeRegistration |= (.name = $name
        | .kubeletExtraArgs += [{name: "node-ip", value: $address}, {name: "node-labels", value: "slipway/network-policy-lacks=\($lacks)"}
          | select(.value | endswith("=") | not)]
        | .ignorePreflightErrors = ($ignored | split(" ")))
      | '"$filter"' | .[] | "---", tojson' /etc/slipway/kubeadm.json >"$KUBEADM_CONFIG"
  )
}

# The last words of the kubelet and of the control plane's containers, for a wait that ran out.
show_node_logs() {
  local log
  journalctl --no-pager --output cat --lines 6 --unit kubelet
  for log in /var/log/containers/{etcd,kube-apiserver}-*.log; do
    [[ -e $log ]] && tail -n 3 "$log"
  done
  return 1
}
