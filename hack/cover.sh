#!/bin/sh
# Prints statement coverage by each package's own tests, and fails if any is under the minimum.
# Usage: cover.sh MINIMUM PACKAGE...
set -eu
minimum=$1
shift
report=$(go test -ldflags '-s -w' -cover "$@") || { echo "$report"; exit 1; }
echo "$report" | awk -v minimum="$minimum" '
	{ print; sub(/.*coverage: /, ""); if ($1 + 0 < minimum) { print "  under " minimum "%"; failed = 1 } }
	END { exit failed }'
