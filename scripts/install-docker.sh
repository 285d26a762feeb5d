#!/usr/bin/env bash
# Unpacks the Docker of Debian's next release into .tools/docker, for the tests. Does nothing when it is there.
set -euo pipefail

prefix="$(cd "$(dirname "$0")/.." && pwd)/.tools/docker"
[[ -f "$prefix/installed" ]] && exit 0

echo "Installing a current Docker from Debian into $prefix" >&2
rm -rf "$prefix"
mkdir -p "$prefix"/{bin,apt/none,apt/lists/partial}
cd "$prefix/apt"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian forky main" >sources.list
# With lists of its own, so that the machine's stay as they are.
apt=(apt-get -qq -o Dir::Etc::sourcelist="$PWD/sources.list" -o Dir::Etc::sourceparts="$PWD/none"
  -o Dir::State::lists="$PWD/lists" -o Dir::Cache="$PWD")
"${apt[@]}" update
"${apt[@]}" download docker.io docker-cli containerd
for package in *.deb; do dpkg-deb --extract "$package" root; done
# The machine's runc stays, since that release's needs a newer C library.
find root/usr \( -name 'docker*' -o -name 'containerd*' \) -type f -executable -exec mv -t "$prefix/bin" {} +
rm -r "$prefix/apt"
touch "$prefix/installed"
