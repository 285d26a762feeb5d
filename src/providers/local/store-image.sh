#!/bin/bash
# Keeps the archive on standard input for the nodes, under a name that sorts by time. $1 identifies the image.
set -euo pipefail
mkdir -p /slipway/shared/images
cd /slipway/shared/images
trap 'rm -f incoming' EXIT
cat >incoming
# A broken archive must not be kept, or no new node could boot.
ctr --namespace k8s.io images import --local - <incoming | grep -F "sha256:" >/dev/null || {
  echo "it is not an archive of a named image, as 'podman save NAME' or 'docker save NAME' writes" >&2
  exit 1
}
rm -f -- *."$1".tar
mv incoming "$(date +%s%N).$1.tar"
