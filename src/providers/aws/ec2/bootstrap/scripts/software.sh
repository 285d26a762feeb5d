# shellcheck shell=bash
# The system's packages, Kubernetes and its images, from upstream or from a mirror.

ARCH=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')

install_packages() {
  type containerd runc jq iptables conntrack &>/dev/null && return
  if type dnf; then retry 600 5 dnf -qy install containerd runc jq iptables-nft conntrack-tools; else
    retry 600 5 apt_install containerd runc jq iptables conntrack apparmor
  fi
}

apt_install() {
  apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@"
}

# Debian's images lack it.
install_session_agent() {
  fetch "$(aws_url s3)/amazon-ssm-$REGION/latest/debian_$ARCH/amazon-ssm-agent.deb" -o /var/tmp/agent.deb
  retry 600 5 apt_install /var/tmp/agent.deb
}

# curl waits out a network that is not there yet, and gives up at once on a file that is not.
fetch() {
  curl -fsSLg --connect-timeout 10 --speed-time 30 --retry 200 --retry-delay 3 --retry-max-time 600 --retry-connrefused "$@" ||
    { echo "could not download $1" >&2 && return 1; }
}

try_to_download() {
  fetch "$1" -o "$2" || return
  [[ $(sha256sum <"$2") == "${3:0:64} "* ]] || { echo "$1 does not have its published SHA-256" && return 1; }
}

# download URL FILE [SHA-256]
download() {
  local sum=${3-}
  [[ -n $sum ]] || sum=$(fetch "$1.sha256")
  retry 30 3 try_to_download "$1" "$2" "$sum"
}

# What a mirror keeps in slipway.json.
upstream_release() {
  # etcd asks for 3.5.32 before an upgrade to 3.6, and for 3.6.11 before 3.7, which follows the 3.6.8 of Kubernetes 1.36.
  # Images from 3.6.5 are its makers' own, with the etcdutl that restores.
  kubeadm config images list --kubernetes-version "$1" |
    sed -E 's/etcd:3\.5\.([12].|3[01])-./etcd:3.5.32-0/; s/etcd:3\.6\.[0-4]-./etcd:3.6.5-0/
      s/etcd:3\.6\.([89]|10)-./etcd:3.6.16-0/' | jq -Rn --arg version "$1" --arg cni "$CNI_VERSION" '{
    version: $version, cniPlugins: $cni, images: [inputs | {key: split("/")[-1] | split(":")[0], value: .}] | from_entries}'
}

download_kubernetes() {
  local version=v$WANTED_VERSION name plugins
  [[ $WANTED_VERSION == *.*.* ]] || version=$(settled_version)
  for name in kubeadm kubelet kubectl; do
    download "$RELEASE_URL/$version/bin/linux/$ARCH/$name" "/usr/local/bin/$name" &
  done
  wait_for_jobs
  chmod +x /usr/local/bin/kube{adm,let,ctl}
  if [[ -n $REGISTRY_URL ]]; then fetch "$RELEASE_URL/$version/slipway.json"; else upstream_release "$version"; fi \
    >/etc/slipway/release.json
  plugins=$(release .cniPlugins)
  download "$CNI_URL/$plugins/cni-plugins-linux-$ARCH-$plugins.tgz" /var/tmp/cni.tgz
  mkdir -p /opt/cni/bin /etc/containerd /etc/kubernetes/manifests
  tar -xzf /var/tmp/cni.tgz -C /opt/cni/bin --no-same-owner
  rm /var/tmp/cni.tgz
}

images() { ctr --namespace k8s.io images "$@"; }

get_images() {
  local image names
  mapfile -t names < <(release "(.images | $UNUSED_IMAGES)[], .extraImages[]?")
  names+=("${PLATFORM_IMAGES[@]}")
  if [[ -n $REGISTRY_URL ]]; then import_images "${names[@]}"; else
    for image in "${names[@]}"; do retry 600 5 images pull --hosts-dir /etc/containerd/certs.d "$image" | tail -n 1 & done
    wait_for_jobs
  fi
}

# A mirror is any static web server, which containerd cannot pull from. Pinned, since they could not be had again.
import_images() {
  local image base manifest digest
  mkdir -p /var/tmp/images && cd /var/tmp/images || return
  for image; do
    base=${image#*/} && base=$REGISTRY_URL/${base%:*}
    manifest=$(fetch "$base/manifests/${image##*:}")
    digest=$(jq -r --arg arch "$ARCH" 'first(.manifests[]? | select(.platform | .os == "linux" and .architecture == $arch)).digest' <<<"$manifest")
    [[ -z $digest ]] || manifest=$(download "$base/manifests/$digest" manifest "${digest#*:}" >&2 && cat manifest)
    for digest in $(jq -r '.config.digest, .layers[].digest' <<<"$manifest"); do
      [[ -e ${digest#*:} ]] || { download "$base/blobs/$digest" part "${digest#*:}" >&2 && mv part "${digest#*:}"; }
    done
    jq --arg tag "$image" '{RepoTags: [$tag], Config: .config.digest[7:], Layers: [.layers[].digest[7:]]}' <<<"$manifest"
  done | jq -s . >manifest.json
  tar -c -- * | images import -
  for image; do images label "$image" io.cri-containerd.pinned=pinned; done
  rm -r /var/tmp/images
}

# In an upgrade, nodes run another version's kube-proxy and CoreDNS, and may have no way to a registry.
import_missing_images() {
  local image
  own_pods --namespace kube-system | jq -r '[.items[].status | (.initContainerStatuses, .containerStatuses)[]?
    | select(.state.waiting.reason | IN("ErrImagePull", "ImagePullBackOff")).image] | unique[]' |
    while read -r image; do bash "$0" import_images "$image" </dev/null || :; done
}
