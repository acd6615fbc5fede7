#!/usr/bin/env bash
# Builds an image with Open MPI 5 and OpenSSH without a container registry, from Debian and conda-forge.
#
#   mpi-image.sh IMAGE
# shellcheck source=hack/kind/lib.sh
source "$(dirname "$0")/lib.sh"

(($# == 1)) || die "usage: $0 IMAGE"
OPENMPI_VERSION=5.0.11

fetch_openmpi() { from_conda "$1" "openmpi=$OPENMPI_VERSION" openssh; }

exit_if_built "$1"
env=$CACHE_DIR/openmpi-$OPENMPI_VERSION
cached "$debian" fetch_debian
cached "$env" fetch_openmpi

# sshd needs an account of its own. The environment keeps its path, as in pytorch-image.sh.
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
{ cat "$debian/etc/passwd"; echo 'sshd:x:74:65534::/var/empty:/bin/false'; } | put 644 "$root/etc/passwd"
tar --numeric-owner -c --anchored --exclude=./etc/passwd -C "$debian" . -C "$root" etc/passwd -C / "${env#/}" |
  import_image "$1" --change "ENV PATH=$env/bin:$env/sbin:/usr/bin:/bin"
