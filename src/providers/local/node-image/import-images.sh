#!/bin/bash
# Imports the archives that "slipway load" has put on the cluster's volume and this node has not seen, oldest first.
set -euo pipefail
shopt -s nullglob
ctr() { command ctr --namespace k8s.io images "$@"; }

mkdir -p /var/lib/slipway/imported
for archive in /slipway/shared/images/*.tar; do
  mark=/var/lib/slipway/imported/${archive##*/}
  [[ -e $mark ]] && continue
  said=$(ctr import --local "$archive")
  # The wording differs between versions of containerd, so its names are the words that name an image.
  ctr list --quiet | { grep -Fxf <(tr -s '[:space:]' '\n' <<<"$said") || :; } | while read -r name; do
    echo "$name"
    # Podman calls a local build localhost/app, where Kubernetes looks for docker.io/library/app.
    case $name in
    localhost/*/*) ctr tag --force "$name" "docker.io/${name#localhost/}" ;;
    localhost/*) ctr tag --force "$name" "docker.io/library/${name#localhost/}" ;;
    esac
  done
  touch "$mark"
done
