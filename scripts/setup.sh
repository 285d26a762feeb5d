#!/usr/bin/env bash
# Installs what the checkout needs and lacks, and builds it. With "test" or "bench", also what those need.
set -euo pipefail
cd "$(dirname "$0")/.."

say() { printf '==> %s\n' "$*" >&2; }

# The tests go on without what cannot be installed, and end by naming what they left out.
purpose=${1-}
attempt() { "$@" || { [[ $purpose == test ]] && say "That failed; going on without it."; }; }

wanted=()
if [[ $purpose == test ]] || ! docker info >/dev/null 2>&1; then wanted+=(podman runc netavark iptables); fi
if command -v micromamba >/dev/null; then wanted+=(mmdebstrap debian-archive-keyring); fi
if [[ $purpose == test ]]; then wanted+=(shellcheck iproute2 procps python3-yaml openssl docker.io zsh fish); fi

if command -v apt-get >/dev/null; then
  missing=()
  for package in "${wanted[@]}"; do
    # Docker's own packages conflict with Debian's.
    [[ $package == docker.io ]] && command -v dockerd >/dev/null && continue
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  if ((${#missing[@]})); then
    say "Installing with apt-get: ${missing[*]}"
    root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || root=(sudo "${root[@]}")
    "${root[@]}" apt-get -qq update || say "Some package lists could not be updated; going on with the others."
    attempt "${root[@]}" apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
  fi
elif ((${#wanted[@]})); then
  say "No apt-get here. If a later step misses one of these, install it by hand: ${wanted[*]}"
fi

if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
  say "Installing the npm packages of package-lock.json"
  npm ci --include=dev --ignore-scripts --loglevel error >&2
fi

if [[ $purpose == bench ]]; then
  scripts/install-moto.sh
  scripts/install-judges.sh
fi
flags=()
if [[ $purpose == test ]]; then
  if command -v micromamba >/dev/null; then
    for tool in moto judges helm; do attempt "scripts/install-$tool.sh"; done
  fi
  if command -v apt-get >/dev/null; then attempt scripts/install-docker.sh; fi
  attempt test/support/build-released.sh >/dev/null
  flags=(--no-types)
fi

say "Building dist/slipway.js"
npm run -s build -- ${flags[@]+"${flags[@]}"}
