#!/bin/bash
# What a kubeadm node knows of itself, as lines of "TOPIC text". It only reads, and asks all at once.

PKI=/etc/kubernetes/pki
BOOT_SCRIPT=/var/lib/cloud/scripts/per-boot/slipway
KUBELET_PAIR=/var/lib/kubelet/pki/kubelet-client-current.pem

# topic NAME COMMAND...: each line is one short write, so topics do not run into each other.
topic() {
  local name=$1 line
  shift
  "$@" 2>&1 | while IFS= read -r line || [[ -n $line ]]; do printf '%s %s\n' "$name" "${line:0:400}"; done &
}

ask() { curl -sS --noproxy '*' --connect-timeout 4 --max-time 8 --write-out '\nstatus %{http_code} %{exitcode}\n' "$@"; }
unit() { systemctl show --property ActiveState,NRestarts "$1"; }
# klog spreads a value that has line breaks over indented lines.
journal() { journalctl --no-pager --quiet --output cat --lines 30 --unit "$1" | sed -zE 's/\n[[:blank:]]+/ /g'; }
field() { sed -n "s/.*$1: \"\?\([^\",} ]*\).*/\1/p" | head -n 1; }

# With the kubelet's own certificate once it has one, and until then with the published token.
knock() {
  local config server
  if [[ -e /etc/kubernetes/kubelet.conf && -e $KUBELET_PAIR ]]; then
    server=$(field server </etc/kubernetes/kubelet.conf)
    printf 'server %s\nwith certificate\n' "$server"
    ask --output /dev/null --cacert "$PKI/ca.crt" --cert "$KUBELET_PAIR" "$server/version"
  elif config=$(bash $BOOT_SCRIPT get_secret join 2>/dev/null); then
    server=$(field server <<<"$config")
    printf 'server %s\nwith token\n' "$server"
    ask --output /dev/null --cacert <(field certificate-authority-data <<<"$config" | base64 -d) \
      --header @<(echo "Authorization: Bearer $(field token <<<"$config")") "$server/version"
  fi
}

# systemd takes a process that hangs for active.
silence_of_runtime() { timeout 8 ctr version &>/dev/null || (($? != 124)) || echo 'ctr version gets no answer in 8 s'; }

cgroups() {
  containerd --version
  grep -h '^cgroupDriver:' /var/lib/kubelet/config.yaml
  containerd config dump | grep -m 1 'SystemdCgroup'
}

certificates() {
  local file data
  for file in "$PKI"/*.crt "$PKI"/etcd/*.crt "$KUBELET_PAIR"; do
    [[ -e $file ]] && echo "$file $(openssl x509 -noout -enddate -in "$file")"
  done
  for file in /etc/kubernetes/*.conf; do
    data=$(field client-certificate-data <"$file")
    [[ $data ]] && echo "$file $(base64 -d <<<"$data" | openssl x509 -noout -enddate)"
  done
}

# What the kubelet has said of the static pods' manifests since they last changed. It reads them again every 20 s, so
# an older complaint is over. It also sees a file that is being written, and is still empty.
unread() {
  local since
  [[ -d /etc/kubernetes/manifests ]] || return
  since=$({ find /etc/kubernetes/manifests -printf '%C@\n' && echo $((EPOCHSECONDS - 25)); } | sort -n | tail -n 1)
  journalctl --no-pager --quiet --output cat --unit kubelet --since "@${since:0:17}" |
    grep -E 'Could not process manifest file|Unable to process watch event' | grep -v "watch event.*missing in 'null'" |
    tail -n 1 | sed 's/^.* err=//'
}

members() {
  curl -s --noproxy '*' --max-time 3 --cacert "$PKI/etcd/ca.crt" --data '{}' https://127.0.0.1:2379/v3/cluster/member/list \
    --cert "$PKI/etcd/healthcheck-client.crt" --key "$PKI/etcd/healthcheck-client.key" |
    jq -r '"self \(.header.member_id)", (.members[]? | "member \(.ID) at \(.peerURLs[0])")'
}

disks() {
  local folder
  for folder in /var/lib/{containerd,kubelet,etcd} /var/log/pods /run; do
    [[ -d $folder ]] || continue
    [[ -w $folder ]] || echo "$folder is read-only"
    stat --file-system --format '%a %d %c' "$folder" | {
      read -r blocks inodes all
      ((blocks > 0)) || echo "$folder has no space left"
      ((inodes > 0 || all == 0)) || echo "$folder has no inodes left"
    }
  done
}

# What may stop packets, and is neither Kubernetes' nor Slipway's.
firewall() {
  [[ $(</proc/sys/net/ipv4/ip_forward) == 1 ]] || echo 'net.ipv4.ip_forward is 0'
  ip route show table all | grep -E '^(blackhole|unreachable|prohibit) ' | sed 's/^/route: /'
  # A pod's link is on a bridge, or has a route.
  ip -oneline link show type veth nomaster | sed -nE '/eth0@/d; s/^[0-9]+: ([^@]+)@.*LOWER_UP.*link-netns cni.*/\1/p' |
    grep -vxFf <(ip -4 route | sed -nE 's/.* dev (\S+).*/\1/p') | sed 's/.*/route: none leads to the running pod behind &/'
  nft list ruleset 2>/dev/null | awk '$1 == "table" { table = $3 } $1 == "chain" { chain = $2 }
    { own = chain ~ /^KUBE-/ && (chain != "KUBE-FIREWALL" || /saddr|meta mark/) }
    / (drop|reject)|DROP|REJECT/ && !own && table !~ /^(slipway|kube-proxy)$/ {
      $1 = $1; print "firewall, table " table ", chain " chain ": " $0 }'
}

hostports() { iptables-save -t nat 2>/dev/null | grep -E '^-A CNI-DN-.* -j DNAT'; }

listeners() { ss --no-header --listening --tcp --numeric --processes | sed -nE 's/^(\S+ +){3}\S*:([0-9]+) .*\(\("([^"]+)",pid=([0-9]+).*/\2 \3 \4/p'; }

# containerd runs on without those of its plugins that fail, even without the one that serves the kubelet.
plugins() {
  timeout 8 ctr plugins list --detailed 2>/dev/null |
    awk '$1 == "ID:" { id = $2 } $1 == "Message:" && !/skip plugin/ { $1 = id ":"; print }'
}

# A node of an earlier release has noted nothing to compare with.
edits() { [[ -e /run/slipway-$1 ]] && bash $BOOT_SCRIPT edits_to "$1"; }

# The two newest attempts, since the newest may not have said anything yet.
pod_log() {
  find /var/log/pods -path "*/kube-system_$1-*" -name '*.log' -printf '%T@ %p\n' | sort -n | tail -n 2 |
    cut -d ' ' -f 2- | xargs -r tail -q -n 80 | cut -d ' ' -f 4-
}

for name in containerd kubelet; do
  topic "$name.unit" unit "$name"
  topic "$name.log" journal "$name"
done
topic kubelet.health ask http://127.0.0.1:10248/healthz
topic containerd.health silence_of_runtime
topic cgroups cgroups
topic cni ls /etc/cni/net.d
topic knock knock
for name in files keys network; do topic "edits.$name" edits "$name"; done
for name in certificates unread disks firewall hostports listeners plugins; do topic "$name" "$name"; done
if [[ $1 == control-plane ]]; then
  topic members members
  topic etcd.health ask http://127.0.0.1:2381/health
  # On the node's own loopback, and only to hear whether they live.
  topic kube-apiserver.health ask --insecure https://127.0.0.1:6443/readyz
  topic kube-controller-manager.health ask --insecure https://127.0.0.1:10257/healthz
  topic kube-scheduler.health ask --insecure https://127.0.0.1:10259/healthz
  for name in etcd kube-{apiserver,controller-manager,scheduler}; do topic "$name.log" pod_log "$name"; done
  topic manifests ls /etc/kubernetes/manifests
fi
wait
