#!/usr/bin/env bash
# Builds an image with PyTorch for CPUs without a container registry, from Debian and conda-forge.
#
#   pytorch-image.sh IMAGE
# shellcheck source=hack/kind/lib.sh
source "$(dirname "$0")/lib.sh"

(($# == 1)) || die "usage: $0 IMAGE"
PYTORCH_VERSION=2.9.1

fetch_pytorch() { from_conda "$1" python=3.12 "pytorch=$PYTORCH_VERSION=cpu_generic*" numpy; }

exit_if_built "$1"
env=$CACHE_DIR/pytorch-$PYTORCH_VERSION
cached "$debian" fetch_debian
cached "$env" fetch_pytorch

# A conda environment works only at the path where it was made, so it keeps that path.
tar --numeric-owner -c --exclude='*.a' --exclude="${env#/}/include" --exclude='site-packages/torch/include' \
  -C "$debian" . -C / "${env#/}" | import_image "$1" --change "ENV PATH=$env/bin:/usr/bin:/bin"
