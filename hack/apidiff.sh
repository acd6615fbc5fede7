#!/bin/sh
# Fails if the Go API has changed in a way that breaks a program written against a release.
# Usage: apidiff.sh APIDIFF RELEASE_DIR. Packages under test/ and hack/ are not API.
set -eu
apidiff=$1 release=$2 module=$(go list -m)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

(cd "$release" && "$apidiff" -m -w "$scratch/release" "$module" 2>"$scratch/log") || { cat "$scratch/log"; exit 1; }
"$apidiff" -m -incompatible "$scratch/release" "$module" >"$scratch/changes" 2>"$scratch/log" || { cat "$scratch/log"; exit 1; }

# Nobody could use Controller.Keeper, as its value needed an internal type.
if grep -Ev -e "^- (package $module|\.)/(test|hack)/" -e '^- \./(hub/dispatch|worker/jobs)\.Controller\.Keeper: removed$' "$scratch/changes"; then
	echo "These changes break the last release's Go API. Keep the old names working, and add new ones beside them."
	exit 1
fi
echo "The Go API is compatible with the last release's."
