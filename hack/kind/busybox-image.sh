#!/usr/bin/env bash
# Builds a busybox image without a container registry, from Debian.
#
#   busybox-image.sh IMAGE
# shellcheck source=hack/kind/lib.sh
source "$(dirname "$0")/lib.sh"

(($# == 1)) || die "usage: $0 IMAGE"
exit_if_built "$1"
cached "$debian" fetch_debian

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
install -D "$debian/bin/busybox" "$root/bin/busybox"
chroot "$root" /bin/busybox --install -s /bin
tar -C "$root" --numeric-owner -c . | import_image "$1" --change 'ENV PATH=/bin'
