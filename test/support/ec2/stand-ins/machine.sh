# shellcheck shell=bash
# Runs before systemd. It turns the local target's node image back into a plain machine, in a VPC that leads nowhere.

if [[ ! -e /etc/plain-machine ]]; then
  rm -rf /usr/local/bin/kube{adm,let,ctl} /opt/cni /etc/{slipway,kubernetes,containerd} /var/lib/containerd/* \
    /etc/systemd/system/{kubelet.service,containerd.service.d/*}
  cp /surroundings/environment.conf /etc/systemd/system.conf.d/
  # What any container needs: it may not lower an OOM score, and see the anchor slices in the node image.
  cat >/etc/systemd/system/containerd.service.d/container.conf <<'EOF'
[Service]
ExecStartPre=sh -c 'grep -q restrict_oom /etc/containerd/config.toml || echo restrict_oom_score_adj = true >>/etc/containerd/config.toml'
ExecStartPre=sh -c 'test -e /sys/fs/cgroup/cgroup.controllers || systemctl start --no-block kubepods-burstable-anchor.slice kubepods-besteffort-anchor.slice'
EOF
  cp /surroundings/mkfs.ext4 /usr/local/sbin/
  cp /surroundings/lib/* /usr/local/lib/
  ldconfig
  # Through it the kubelet holds up a shutdown.
  rm /etc/systemd/system/systemd-logind.service
  touch /etc/plain-machine
fi

mount -o remount,bind,dev /devices
mkdir -p /dev/disk
ln -s /devices /dev/disk/by-id
echo "nameserver $(</surroundings/gateway)" >/etc/resolv.conf
ip route add unreachable 169.254.0.0/16
ip route add default dev eth0
