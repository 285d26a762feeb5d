# shellcheck shell=bash
# All control planes run kubeadm's phases at once. None is the first, and none waits for a particular other.

MANIFESTS=/etc/kubernetes/manifests
export KUBECONFIG=/etc/kubernetes/admin.conf

boot_role() {
  once "fetching the keys" install_keys
  once "hardening the control plane" harden_control_plane
  once "running kubeadm" write_control_plane
  step "checking the etcd membership" take_etcd_seat
  step "checking the certificates" tend_certificates
  step "waiting for etcd and the API server" start_control_plane
  keep_running approve_requests
  ! declare -F await_components >/dev/null || once "waiting for the controllers" await_components
  step "configuring the cluster" configure_cluster
  step "publishing a join token" keep_join_token_fresh
  once "registering the node" phase mark-control-plane
  step "checking the kubelets' certificates" start_verifying_kubelets
  every '*:2/5' tend_certificates
}

# Such a member starts without the store, which may be out of reach.
has_joined() { [[ -e $STATE/registering-the-node.done && -d /var/lib/etcd/member/wal ]]; }

phase() { kubeadm init phase "$@" --config "$KUBEADM_CONFIG"; }

write_init_config() {
  # shellcheck disable=SC2016
  write_kubeadm_config '
    def tag(image): $release[0].images[image] | split(":")[-1];
    in_kind("InitConfiguration"; .localAPIEndpoint.advertiseAddress = $address)
    | in_kind("ClusterConfiguration"; .kubernetesVersion = $release[0].version | .apiServer.certSANs = ($names | split(" "))
      | .dns.imageTag = tag("coredns") | .etcd.local.imageTag = tag("etcd") | .apiServer.extraArgs -= $postponed)' \
    --arg names "${API_NAMES[*]}" --argjson postponed "$(postponed_flags)"
}

write_control_plane() {
  write_init_config
  write_etcd_patch new "$(member_list)"
  rm -f "$MANIFESTS"/*
  kubeadm init --config "$KUBEADM_CONFIG" --ignore-preflight-errors DirAvailable--var-lib-etcd --skip-phases \
    control-plane/scheduler,kubelet-start,wait-control-plane,upload-config,upload-certs,mark-control-plane,bootstrap-token,kubelet-finalize,addon,show-join-command
}

curl_api() { curl -sS --max-time 30 --cacert "$PKI/ca.crt" "$@"; }
ask_api() { curl_api "https://$1:6443/readyz" "${@:2}"; }

# The kubelet and the scheduler back off for many seconds from an API that is not there, so each starts once it is.
start_control_plane() {
  if [[ -e /var/lib/kubelet/config.yaml ]]; then systemctl start kubelet; else phase kubelet-start; fi
  retry 300 0.2 vote_in_etcd || show_node_logs
  retry 300 0.2 ask_api "$(node_address)" || show_node_logs
  phase kubelet-finalize all
  retry 300 0.15 ask_api "$(node_address)" --fail || show_node_logs
  has_joined || remember_etcd_member
  [[ -e $MANIFESTS/kube-scheduler.yaml ]] || phase control-plane scheduler
  retry 600 0.1 ask_api "$API_ADDRESS" --fail
}

is_configured() { has_secret configured && [[ $(get_secret configured) == "$(release .version)" ]]; }

has_other_versions() {
  local peer
  for peer in "${CONTROL_PLANES[@]}"; do curl_api -f --connect-timeout 2 "https://$peer:6443/version" || :; done |
    jq -se --arg own "$(release .version)" 'any(.gitVersion != $own)'
}

# Any member can do this. Later ones give the earlier a head start, so that it is usually done once.
# In an upgrade it falls to the last, because kube-proxy must not be newer than any API server.
configure_cluster() {
  is_configured && return
  has_secret configured && has_other_versions && return
  retry $((($(member_index) - 1) * 30)) "$STORE_PAUSE" is_configured && return
  retry 60 0.2 phase bootstrap-token --skip-token-print &
  if has_secret configured; then
    # kubeadm would replace whole objects, and with them all that others have set.
    retry 60 0.2 phase upload-config kubeadm &
    retry 60 0.2 update_kube_proxy &
    retry 60 0.2 update_coredns &
    retry 60 0.2 apply_manifests --selector '!slipway/once' &
  else
    retry 60 0.2 phase upload-config all &
    retry 60 0.2 phase addon kube-proxy &
    retry 60 0.2 install_coredns &
    retry 60 0.2 apply_manifests &
  fi
  wait_for_jobs
  # A restored pod may have started with the backup's address for the API.
  if has_secret configured && [[ $(get_secret configured) == restored ]]; then
    retry 60 0.2 kubectl_system delete pods --selector k8s-app=kube-proxy --wait=false
  fi
  release .version | put_secret configured
}

kubectl_system() { kubectl --namespace kube-system "$@"; }
lacks() { [[ -z $(kubectl_system get "$@" --ignore-not-found || echo $?) ]]; }
apply_manifests() { kubectl apply --server-side --force-conflicts --validate=false -f /etc/slipway/manifests.yaml "$@"; }

# The image is ours, and the API's address, which may differ after a restore.
update_kube_proxy() {
  # A network plugin may have taken its place. Otherwise `apply` puts it back.
  lacks daemonset kube-proxy && return
  kubectl_system get configmap kube-proxy -o json |
    jq --arg url "https://$API_ADDRESS:6443" '.data["kubeconfig.conf"] |= sub("https://.*"; $url)' |
    kubectl_system replace --validate=false -f - &&
    kubectl_system set image daemonset/kube-proxy "kube-proxy=$(release '.images["kube-proxy"]')"
}

# Likewise. A new version may also need more rights, which "reconcile" only adds.
# What kubeadm prints is no valid YAML until after its first document, the Deployment.
update_coredns() {
  lacks deployment coredns && { install_coredns; return; }
  phase addon coredns --print-manifest | sed '1,/^---$/d' | kubectl auth reconcile -f - &&
    kubectl_system patch deployment coredns --patch "$(jq --arg image "$(release .images.coredns)" '
      {"spec":{"template":{"spec":{"containers":[.spec.template.spec.containers[0] | del(.readinessProbe) + {$image}]}}}}' /etc/slipway/patches/coredns*)"
}

install_coredns() {
  # CoreDNS 1.8, which is conda-forge's, cannot read kubeadm's Corefile. kubeadm keeps one that is there.
  if [[ $(release .images.coredns) == *:v1.8.* ]]; then
    kubectl create --validate=false -f - <<'EOF' || kubectl_system get configmap coredns || return
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        errors
        health {
            lameduck 5s
        }
        ready
        prometheus :9153
        kubernetes cluster.local in-addr.arpa ip6.arpa {
            pods insecure
            fallthrough in-addr.arpa ip6.arpa
        }
        forward . /etc/resolv.conf
        cache 5
        reload
    }
EOF
  fi
  phase addon coredns
}

# Workers get a kubeconfig that pins the CA and holds a token good for an hour.
publish_join_token() {
  local token
  token=$(kubeadm token create --ttl 1h --description "Published for joining workers") || return
  put_secret join <<EOF
apiVersion: v1
kind: Config
clusters: [{name: join, cluster: {server: "https://$API_ADDRESS:6443", certificate-authority-data: $(base64 -w0 "$PKI/ca.crt")}}]
users: [{name: join, user: {token: "$token"}}]
contexts: [{name: join, context: {cluster: join, user: join}}]
current-context: join
EOF
}

keep_join_token_fresh() {
  retry 120 1 publish_join_token
  every '*:0/20' publish_join_token
}
