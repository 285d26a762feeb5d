# shellcheck shell=bash
# A node notes its settings when it has booted, so that `doctor` can say what has been changed since.

# As lines of "WHERE: what". No key is among them.
list_files() {
  local programs=(/usr/*bin/{runc,containerd*,iptables} /usr/local/bin/kubelet) network=()
  # Another plugin manages these itself.
  [[ -n ${OWN_CNI-} ]] || { network=(/etc/cni/net.d) && programs+=(/opt/cni/bin/*); }
  # A control plane adds that one flag by itself, once every kubelet has a certificate.
  grep -rI '^[[:space:]]*[^#[:space:]]' /etc/kubernetes/manifests /var/lib/kubelet/{config.yaml,kubeadm-flags.env} \
    /etc/default/kubelet /etc/containerd /etc/slipway/resolv.conf /{etc,run}/systemd/system{,.control}/{kubelet,containerd}.service* \
    "${network[@]}" | grep -v -- '--kubelet-certificate-authority=/etc/kubernetes/pki/ca.crt$' | sed -E 's/: */: /'
  grep -H ' server: ' /etc/kubernetes/*.conf | sed -E 's/: */: /'
  stat --dereference --format '%n: mode %a, %s bytes' "${programs[@]}"
}

list_keys() { find /etc/kubernetes/{pki,*.conf} -type f -exec cksum {} + | awk '{ print $3 ": " $1 }'; }

# Without what comes and goes with pods and Services.
list_network() {
  [[ -z ${OWN_CNI-} ]] || return 0
  {
    sysctl --all --pattern '^net\.(bridge|core\.somax|ipv4\.(ip_|tcp_[rw]mem|conf\.(all|default|eth0)))' | sed 's/^/sysctl: /'
    ip -4 route | sed 's/^/route: /'
    ip -4 rule | sed 's/^/rule: /'
    ip -4 neighbour show nud permanent | sed 's/^/neighbour: /'
    echo "eth0: mtu $(</sys/class/net/eth0/mtu)"
    tc qdisc show dev eth0 | sed 's/^/eth0: /'
    nft --stateless list ruleset | awk '$1 == "table" { table = $3 } $1 == "chain" { chain = $2 }
      /[sd]nat|DNAT|SNAT|REDIRECT|redirect|masquerade|notrack|CT/ && chain !~ /^(KUBE|CNI)-/ && table != "kube-proxy" {
        $1 = $1; print "firewall, table " table ", chain " chain ": " $0 }'
  } | grep -vE 'veth|route_localnet|KUBE-|CNI-'
}

settings_of() { "list_$1" 2>/dev/null | sort -s -t : -k 1,1 || :; }

has_network_plugin() { [[ -n ${OWN_CNI-} || -n $(ls /etc/cni/net.d) ]]; }

note_settings() {
  local part
  set +e
  retry 300 0.5 has_network_plugin
  for part in files keys network; do settings_of $part >"/run/slipway-$part.new" && mv "/run/slipway-$part"{.new,}; done
}

boot_ended() { (($1)) || in_background note_settings; }

# edits_to PART: lines that have gone begin with "<", and new ones with ">".
edits_to() {
  set +e
  settings_of "$1" | diff "/run/slipway-$1" - | grep '^[<>]'
}
