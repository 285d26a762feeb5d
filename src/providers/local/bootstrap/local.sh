# shellcheck shell=bash
# A node's surroundings on the local target. Another platform supplies the same functions.

node_name() { echo "$HOSTNAME"; }
node_address() { hostname -i; }

# Seconds between two looks at the store.
# shellcheck disable=SC2034
STORE_PAUSE=0.1

# Workers and the API proxy have only the shared volume, and only to read.
secret_file() { if [[ $1 == join || $1 == ca.crt ]]; then echo "/slipway/shared/$1"; else echo "/slipway/keys/$1"; fi; }
has_secret() { [[ -e $(secret_file "$1") ]]; }
get_secret() { cat "$(secret_file "$1")"; }
stage_secret() {
  local staged
  staged=$(mktemp "$(secret_file "$1").XXXXXX") && cat >"$staged" && sync "$staged" && echo "$staged"
}
put_secret() { mv "$(stage_secret "$1")" "$(secret_file "$1")"; }
put_secret_if_absent() {
  local staged
  staged=$(stage_secret "$1")
  ln "$staged" "$(secret_file "$1")" || has_secret "$1"
  rm "$staged"
}

fetch_snapshot() { cp /slipway/keys/snapshot "$1"; }

is_control_plane() { [[ $1 == "${HOSTNAME%-*}"-[0-9] ]]; }

# What a node's serving certificate may name. Only the runtime knows a worker's address, so its own word counts, for one
# on the nodes' link that nothing else has.
names_of_machine() {
  local address first=${CONTROL_PLANES[0]} seats=()
  # All five, since the cluster may have grown since this node was made.
  for address in {0..4}; do seats+=("${first%.*}.$((${first##*.} + address))"); done
  [[ $1 =~ ^[a-z0-9-]+-[0-9]+$ ]] || return
  echo "$1"
  if is_control_plane "$1"; then echo "${seats[${1##*-} - 1]-}" && return; fi
  address=$(as_admin /api/v1/nodes -f | jq -r --arg name "$1" '
    def addresses: .status.addresses[]? | select(.type == "InternalIP").address;
    [.items[] | select(.metadata.name == $name) | addresses] - $ARGS.positional - [.items[] | select(.metadata.name != $name)
      | select(any(.status.conditions[]?; .type == "Ready" and .status != "Unknown")) | addresses] | .[0] // ""' \
    --args "$API_ADDRESS" "${seats[@]}")
  if [[ $address && $(ip -4 route show match "$address" proto kernel) ]]; then echo "$address"; fi
}

# What keeps this node from enforcing NetworkPolicy, if anything. Some kernels of WSL2 cannot queue packets.
enforcer_lacks() {
  if [[ $(release .images.enforcer) == null ]]; then
    echo image
  elif ! nft --check 'table inet trial { chain trial { queue num 100 bypass; }; }' 2>/dev/null; then
    echo nfqueue
  fi
}

is_cgroup_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }

# kubeadm cannot verify a kernel whose configuration is hidden from containers, and from 1.35 it rejects cgroup v1.
inapplicable_checks() {
  if [[ ! -e /proc/config.gz ]] || { ! is_cgroup_v2 && [[ $(release .version) > v1.35 ]]; }; then
    echo SystemVerification
  fi
}

prepare_machine() {
  route_pods
  adopt_host_settings
  name_btrfs_device
  # A node works without it.
  own_system_uuid || :
  # Pods cannot reach a resolver on the node's loopback, where Docker puts its own.
  dnsmasq --conf-file=/dev/null --no-hosts --bind-interfaces --listen-address "$(node_address)"
  echo "nameserver $(node_address)" >/etc/slipway/resolv.conf
  is_cgroup_v2 || systemctl start --no-block kubepods-{burstable,besteffort}-anchor.slice
  # Kubernetes makes a claim's folder for root alone, and applies no fsGroup to it.
  [[ ! -d /slipway/keys ]] || systemctl start --no-block open-claims
}

# The host's proxy is for containerd and preBootstrap alone, so that no call within the cluster takes it.
adopt_host_settings() {
  local bundle=/etc/ssl/certs/ca-certificates.crt
  [[ -d /etc/slipway/host ]] || return 0
  [[ -e $STATE/usual.crt ]] || cp $bundle "$STATE/usual.crt"
  cat "$STATE/usual.crt" /etc/slipway/host/authorities.pem >$bundle
  install -m 644 /etc/slipway/host/authorities.pem /usr/local/share/ca-certificates/host.crt
  printf '[Service]\nEnvironmentFile=/etc/slipway/host/proxy.env\n' >/etc/systemd/system/containerd.service.d/proxy.conf
  systemctl daemon-reload
}

# On btrfs the kubelet stops unless the disk's device file is there. It never opens it, so one that leads nowhere does.
name_btrfs_device() {
  local device
  for device in $(findmnt --raw --noheadings --nofsroot --types btrfs --output SOURCE || :); do
    [[ $device != /dev/* || -e $device ]] || { mkdir -p "${device%/*}" && mknod "$device" b 0 0; }
  done
}

# Nodes would all report the host's, by which some drivers and agents tell machines apart.
own_system_uuid() {
  local file=/sys/devices/virtual/dmi/id/product_uuid
  [[ -e $file ]] && ! mountpoint -q $file || return 0
  [[ -s $STATE/uuid ]] || cat /proc/sys/kernel/random/uuid >"$STATE/uuid"
  mount -o bind,ro "$STATE/uuid" $file
}

# Nodes share a link, so each answers ARP for its own pods and none needs routes to the others.
route_pods() {
  sysctl -q net.ipv4.ip_forward=1 net.ipv4.conf.eth0.proxy_arp=1 net.ipv4.neigh.eth0.proxy_delay=0
  # A new namespace inherits these from the host. With them set, a pod's own gateway would not answer it.
  sysctl -q net.ipv4.conf.{all,default,eth0}.arp_{ignore,filter}=0
  # So do pods, which then answer only a question from an address of their own subnet.
  sysctl -q net.ipv4.conf.all.arp_announce=2
  ip route replace "$POD_CIDR" dev eth0
  ip route replace "$SERVICE_CIDR" dev eth0
  # A Service address that kube-proxy has not translated is refused at once, and never leaves the node.
  nft -f - <<EOF
table ip slipway {
  chain untranslated { ip daddr $SERVICE_CIDR reject; }
  chain forward { type filter hook forward priority 0; jump untranslated; }
  chain output { type filter hook output priority 0; jump untranslated; }
  chain leaving {
    type nat hook postrouting priority 110;
    ip saddr $POD_CIDR ip daddr != $POD_CIDR masquerade
  }
}
EOF
  jq -n --argjson mtu "$(</sys/class/net/eth0/mtu)" '{cniVersion: "1.0.0", name: "slipway", plugins: [
    {type: "ptp", mtu: $mtu, ipam: {type: "host-local", dataDir: "/run/cni-ipam",
      subnet: "{{.PodCIDR}}", routes: [{dst: "0.0.0.0/0"}]}},
    {type: "portmap", capabilities: {portMappings: true}}]}' >/etc/slipway/cni.template
}

containerd_settings() {
  echo 'restrict_oom_score_adj = true'
  [[ -n ${OWN_CNI-} ]] || echo 'cni.conf_template = "/etc/slipway/cni.template"'
}

containerd_started() { step "importing images" import-images; }

# The node image has all the software, and it is `apply` that tries a failed boot again.
equip_machine() { :; }
boot_failed() { :; }
