# shellcheck shell=bash
# What the CIS benchmark asks of a control plane, where that depends on its version or on the other nodes.

harden_control_plane() {
  id etcd || useradd --system --user-group --no-create-home --shell /bin/false etcd
  install -d -m 700 -o etcd -g etcd /var/lib/etcd
  install -d -m 700 /var/log/kubernetes/audit
  [[ $(release .version) > v1.34 ]] || sed -i 's,k8s.io/v1",k8s.io/v1beta1",' "$PKI/authentication.json"
  # Every node of a new cluster will have a certificate, and so will those of a restored one.
  if ! has_secret configured || [[ $(get_secret configured) == restored ]]; then note_verified; fi
  if has_secret verified; then touch "$STATE/verifies"; fi
}

note_verified() { put_secret_if_absent verified <<<"every kubelet has a certificate"; }

# Those of the API server's flags that have to wait.
postponed_flags() {
  {
    [[ -e $STATE/verifies ]] || echo "kubelet-certificate-authority $PKI/ca.crt"
    [[ $(release .version) > v1.32 ]] || echo "authentication-config $PKI/authentication.json"
  } | jq -Rn '[inputs / " " | {name: .[0], value: .[1]}]'
}

kubelets_have_certificates() {
  local kubelets kubelet
  write_admin_pem && kubelets=$(as_admin /api/v1/nodes -f | jq -r '.items[].status
    | "\([.addresses[]? | select(.type == "InternalIP").address][0]):\(.daemonEndpoints.kubeletEndpoint.Port)"') || return
  for kubelet in $kubelets; do curl_api --max-time 5 -o /dev/null "https://$kubelet" || return; done
}

members_are_ready() {
  local peer
  for peer in "${CONTROL_PLANES[@]}"; do ask_api "$peer" -f || return; done
}

# The API server has to start again for it.
verify_kubelets() {
  local old
  old=$(pgrep -of '^kube-apiserver ')
  note_verified
  touch "$STATE/verifies"
  write_init_config
  phase control-plane apiserver
  while kill -0 "$old" 2>/dev/null; do sleep 1; done
  retry 300 0.5 ask_api "$(node_address)" --fail || show_node_logs
}

# Members take turns, so that the API goes on answering.
verify_kubelets_later() {
  until has_secret verified || kubelets_have_certificates; do sleep 10; done
  note_verified
  sleep $((($(member_index) - 1) * 30))
  until members_are_ready; do sleep $((5 + RANDOM % 30)); done
  verify_kubelets
}

# For a cluster that has, or had, nodes whose kubelets signed their own certificates. New nodes have been waiting for theirs.
start_verifying_kubelets() {
  [[ $(<"$MANIFESTS/kube-apiserver.yaml") != *--kubelet-certificate-authority=* ]] || return 0
  if retry 15 1 kubelets_have_certificates && members_are_ready; then verify_kubelets; else keep_running verify_kubelets_later; fi
}
