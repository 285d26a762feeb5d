#!/bin/bash
# cloud-init runs this at every boot. Each step can be run again, so a node stopped halfway carries on.
set -euo pipefail
# shellcheck disable=SC1090
read_parts() { for part in /etc/slipway/values.sh /etc/slipway/lib/*.sh; do source "$part"; done; }
read_parts

if (($#)); then
  "$@"
  exit
fi

trap 'boot_ended $?' EXIT
step "preparing the machine" prepare_machine
once "running preBootstrap" run_pre_bootstrap
[[ ! -e /etc/slipway/stored ]] || { once "fetching the stored files" fetch_stored_files; read_parts; }
equip_machine
step "starting containerd" start_containerd
containerd_started
once "making the kubelet's first certificate" make_stopgap_certificate
# kubeadm and kubectl live for a moment, much of which would go on collecting garbage.
export GOGC=800
boot_role
say "done"
