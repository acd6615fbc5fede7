#!/bin/sh
# Installs Chromium and a font where that needs no password, and otherwise says what is missing.
set -eu
command -v chromium >/dev/null && exit

[ "$(id -u)" = 0 ] || set -- sudo --non-interactive
if ! { "$@" apt-get update -qq && "$@" apt-get install -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null; }; then
	echo "The dashboard's tests need a program named chromium on the PATH. On Debian: apt-get install chromium fonts-dejavu-core" >&2
	exit 1
fi
