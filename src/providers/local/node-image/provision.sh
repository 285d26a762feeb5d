#!/bin/bash
# Turns Debian into the node image. Runs once, in a container, with its inputs in the current folder.
set -euo pipefail

if (($#)); then
  echo "installing Debian's packages"
  # shellcheck disable=SC1091
  set -a && source proxies.sh && set +a
  sh add-suite.sh /
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@"
  apt-get clean
fi

echo "installing Kubernetes"
cp -r --preserve=mode root/. /
mkdir -p /opt/cni/bin /etc/containerd /etc/cni/net.d /etc/kubernetes/manifests
tar -xzf cni.tgz -C /opt/cni/bin --no-same-owner
rm -f /etc/cni/net.d/*
# A host's AppArmor profiles attach to these by path, even in a container, and deny them our files.
cp /usr/bin/{curl,hostname} /usr/sbin/{dnsmasq,haproxy} /usr/local/bin/

# What would reach the host, wait for hardware or clean out /tmp, and what the bootstrap starts itself.
systemctl --quiet mask systemd-{sysctl,binfmt,modules-load,pstore,firstboot,networkd,remount-fs,random-seed}.service \
  systemd-{networkd-wait-online,journal-flush,journal-catalog-update,hwdb-update,sysusers,logind,update-done}.service \
  proc-sys-fs-binfmt_misc.automount sys-kernel-{config,debug,tracing}.mount sys-fs-fuse-connections.mount \
  dev-hugepages.mount tmp.mount {console-getty,getty-static,haproxy,nftables,ldconfig,e2scrub_reap}.service getty.target \
  {apt-daily,apt-daily-upgrade,fstrim,dpkg-db-backup,systemd-tmpfiles-clean}.timer modprobe@.service
systemctl --quiet disable containerd
ln -sf /dev/null /etc/tmpfiles.d/tmp.conf
: >/etc/machine-id
rm -f /var/lib/dbus/machine-id
# Slim images ship Python without its compiled files, which every node would then make at boot.
python3 -m compileall -q /usr/lib/python3 /usr/lib/python3.* >/dev/null

echo "unpacking the images of Kubernetes' pods"
containerd --config /dev/null --root /build/containerd 2>containerd.log &
until ctr version >/dev/null 2>&1; do
  kill -0 $! 2>/dev/null || { tail containerd.log && exit 1; }
  sleep 0.1
done
tar -c -C images . | ctr --namespace k8s.io images import --local - >/dev/null
# The packed layers are of no further use.
ctr --namespace k8s.io content prune references
kill $!
wait $!
# Each node copies containerd's records to its own volume. The files stay here, shared by all nodes and their page cache.
snapshots=io.containerd.snapshotter.v1.overlayfs/snapshots
mv "/build/containerd/$snapshots" /usr/share/slipway-layers
mkdir "/build/containerd/$snapshots"
ln -s /usr/share/slipway-layers/* "/build/containerd/$snapshots/"
cp -a /build/containerd /usr/share/slipway-containerd
