#!/usr/bin/env bash
# Installs the judges into .tools/: OpenTofu with its providers, Checkov, the AWS CLI and Traefik. Skips what is there.
set -euo pipefail

tools="$(cd "$(dirname "$0")/.." && pwd)/.tools"

# install NAME PACKAGE...: the stamp holds the list, so that a changed version installs afresh.
install() {
  local prefix="$tools/$1"
  shift
  [[ -f "$prefix/installed" && $(<"$prefix/installed") == "$*" ]] && return
  echo "Installing $* from conda-forge into $prefix" >&2
  rm -rf "$prefix"
  micromamba create --quiet --yes --override-channels -c conda-forge -p "$prefix" "$@" >&2
  echo "$*" >"$prefix/installed"
}

install tofu opentofu=1.11 terraform-provider-aws=6.46 terraform-provider-azurerm=4.74
install checkov checkov=3
install awscli awscli=2
install traefik traefik=3

# OpenTofu looks for providers under its own registry's name, and follows no symbolic link.
if [[ ! -d $tools/tofu/providers/registry.opentofu.org ]]; then
  mkdir -p "$tools/tofu/providers"
  cp -rl "$tools/tofu/plugins/registry.terraform.io" "$tools/tofu/providers/registry.opentofu.org"
fi
