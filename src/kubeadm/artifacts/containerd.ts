/** Debian 13 has containerd 1.7, which Kubernetes leaves behind after 1.35. Debian's next release has 2. */
export const CONTAINERD_SUITE = "forky";

/** A shell command that lets apt take a package from that release if asked, for the system under "$1". */
export const ADD_SUITE = [
  `echo 'deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian ${CONTAINERD_SUITE} main' >"$1/etc/apt/sources.list.d/containerd.list"`,
  `printf 'Package: *\\nPin: release n=${CONTAINERD_SUITE}\\nPin-Priority: 100\\n' >"$1/etc/apt/preferences.d/containerd"`,
].join(" && ");
