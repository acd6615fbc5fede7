# shellcheck shell=bash
# What the scripts that build images without a registry share. They need root on Debian, and a
# Docker engine. Downloads are kept in $CACHE_DIR, so running one again is cheap.
set -euo pipefail
umask 022

CACHE_DIR=${XDG_CACHE_HOME:-$HOME/.cache}/trainyard/kind
DEBIAN_SUITE=bookworm
PACKAGES=systemd,containerd,runc,containernetworking-plugins,iptables,conntrack,iproute2,procps,busybox-static
mkdir -p "$CACHE_DIR"
# shellcheck disable=SC2034 # read by the scripts that source this
debian=$CACHE_DIR/debian-$DEBIAN_SUITE-$(sha256sum <<<"$PACKAGES" | cut -c1-8)
# Labels an image with the scripts that built it.
recipe=$(cat "$0" "${BASH_SOURCE[0]}" | sha256sum | cut -c1-16)

log() { printf '[%3ds] %s\n' "$SECONDS" "$*" >&2; }
die() { echo "error: $*" >&2; exit 1; }

# put MODE PATH: writes standard input to PATH, creating its folders.
put() { install -D -m "$1" /dev/stdin "$2"; }

# cached DIR FUNCTION: has FUNCTION fill DIR, unless an earlier run finished doing so.
cached() {
  [[ ! -e $1.done ]] || return 0
  log "$2 (output in $1.log)"
  rm -rf --one-file-system "$1"
  "$2" "$1" >"$1.log" 2>&1
  touch "$1.done"
}

fetch_debian() {
  local mirror
  # shellcheck disable=SC2016 # $(REPO_URI) is apt's placeholder
  mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $DEBIAN_SUITE" 'Component: main' | sed -n 1p)
  [[ -n $mirror ]] || die "apt has no source for $DEBIAN_SUITE: run apt-get update"
  # In its own mount namespace, so that an interrupted run leaves nothing mounted.
  unshare --mount debootstrap --variant=minbase --include="$PACKAGES" "$DEBIAN_SUITE" "$1" "$mirror"
  rm -rf "$1"/var/cache/apt/* "$1"/var/lib/apt/lists/* "$1"/usr/share/{doc,info,locale,man}
  : >"$1/etc/apt/sources.list"
  : >"$1/etc/resolv.conf"
}

# from_conda DIR PACKAGE...
from_conda() { micromamba create -y -p "$1" --override-channels -c conda-forge "${@:2}"; }

# exit_if_built IMAGE: ends the script if the engine has IMAGE from this same recipe.
exit_if_built() {
  if [[ $(docker image inspect -f '{{.Config.Labels.recipe}}' "$1" 2>/dev/null) == "$recipe" ]]; then
    log "$1 is up to date"
    exit 0
  fi
}

# import_image IMAGE [OPTION...]: makes IMAGE from the tar archive on standard input.
import_image() {
  log "importing $1"
  docker import "${@:2}" --change "LABEL recipe=$recipe" - "$1" >/dev/null
  log "built $1"
}
