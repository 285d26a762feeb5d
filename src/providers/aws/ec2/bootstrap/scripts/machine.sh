# shellcheck shell=bash
# A node's surroundings on EC2.

SURROUNDINGS=$STATE/surroundings.sh
# shellcheck disable=SC1090
know_surroundings() { [[ ! -e $SURROUNDINGS ]] || source "$SURROUNDINGS"; }
know_surroundings

node_name() { cat "$STATE/instance-id"; }
node_address() { cat "$STATE/local-ipv4"; }
inapplicable_checks() { :; }
enforcer_lacks() { [[ -z $REGISTRY_URL ]] || release 'select(.images.enforcer == null) | "image"'; }
containerd_settings() { :; }
as_kubelet() { kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout 20s "$@"; }
own_pods() { as_kubelet get pods "$@" --field-selector "spec.nodeName=$(node_name)" --output json; }

containerd_started() {
  once "getting the images" get_images
  [[ -z $REGISTRY_URL ]] || every minutely import_missing_images
}

prepare_machine() {
  local fact connections=$(($(nproc) * 32768))
  for fact in instance-id local-ipv4; do retry 120 2 metadata "$fact" >"$STATE/$fact"; done
  [[ -d /proc/sys/net/bridge ]] || modprobe br_netfilter
  [[ -e /proc/sys/net/netfilter/nf_conntrack_max ]] || modprobe nf_conntrack
  sysctl -q net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
  (($(sysctl -n net.netfilter.nf_conntrack_max) >= connections)) || sysctl -q net.netfilter.nf_conntrack_max=$connections || :
  # Each container takes one of root's 128, and `kubectl logs -f` fails once they are gone. An image may forbid the change.
  sysctl -q fs.inotify.max_user_instances=8192 fs.inotify.max_user_watches=524288 || :
  systemctl daemon-reload
}

# After preBootstrap, which may name a proxy or a package mirror.
equip_machine() {
  once "installing packages" install_packages
  step "shielding the metadata service" shield_metadata
  # A node that has joined starts without SSM, whose way out may have gone with another zone.
  if [[ -e /etc/kubernetes/kubelet.conf ]]; then list_control_planes; else step "reading the cluster's settings" read_settings; fi
  know_surroundings
  every '*:0/5' read_settings
  [[ ! -e /etc/kubernetes/kubelet.conf ]] || systemctl start --no-block slipway-read-settings
  once "fitting the kubelet to the machine" fit_kubelet
  type amazon-ssm-agent &>/dev/null || [[ -d /snap/amazon-ssm-agent ]] || in_background install_session_agent
  equip_role
  once "downloading Kubernetes" download_kubernetes
}

# The hop limit of 1 keeps pods out too, but can be edited.
shield_metadata() {
  local host=${METADATA#*//} rule
  [[ $host == *:* ]] || host+=:80
  rule=(PREROUTING -t raw -p tcp -d "${host%:*}" --dport "${host##*:}" -j DROP)
  iptables -w -C "${rule[@]}" || iptables -w -A "${rule[@]}"
}

# EKS's formula, up to a quarter of the memory. `reserved.ts` has it too. What the pool's `kubelet` says comes first.
# Ubuntu lets nothing hold up a shutdown for more than 30 s.
fit_kubelet() {
  local patch=/etc/slipway/patches/kubeletconfiguration+merge.json reserved
  reserved=$(jq --argjson cores "$(nproc)" --argjson kib "$(awk '/^MemTotal/ {print $2}' /proc/meminfo)" '{kubeReserved: {
    cpu: "\([50 + 10 * $cores, 60 + 5 * $cores, 70 + 2.5 * $cores] | min | floor)m",
    memory: "\([255 + 11 * (.maxPods // 110), $kib / 4096] | min | floor)Mi", "ephemeral-storage": "1Gi"}} * .
    | if any(keys[]; startswith("shutdownGrace")) then . else . + {shutdownGracePeriod: "30s", shutdownGracePeriodCriticalPods: "10s"} end' $patch)
  echo "$reserved" >$patch
}

read_settings() {
  local settings
  settings=$(get_secret settings)
  jq -r '@sh "KEY_ARN=\(.keyArn) API_NAMES=(\(.apiNames | map(ascii_downcase))) CONTROL_PLANES=(\(.controlPlanes | map(.address)))",
    @sh "BUCKET=\(.bucket) VOLUMES=(\(.controlPlanes | map(.volumeId)))"' <<<"$settings" >"$SURROUNDINGS.new"
  mv "$SURROUNDINGS.new" "$SURROUNDINGS"
  know_surroundings
  list_control_planes
}

# Every control plane is listed under the API's name, and clients try one after the other. No load balancer is involved.
list_control_planes() {
  local hosts listed
  hosts=$(printf "%s $API_ADDRESS\n" "${CONTROL_PLANES[@]}" | shuf)
  listed=$(grep " $API_ADDRESS$" /etc/hosts | sort) || :
  [[ $listed != "$(sort <<<"$hosts")" ]] || return 0
  # A control plane asks itself first.
  hosts=$(grep -v " $API_ADDRESS$" /etc/hosts && { grep "^$(node_address) " <<<"$hosts" || :; } &&
    { grep -v "^$(node_address) " <<<"$hosts" || :; })
  echo "$hosts" >/etc/hosts
}

# Nobody is there to try again, so the node does. The console keeps the failure until a try succeeds.
boot_failed() { systemd-run --quiet --on-active 60 bash "$0" boot_again; }
boot_again() { bash "$0" && say "done" >/dev/console; }
