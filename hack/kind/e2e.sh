#!/usr/bin/env bash
# Runs the e2e suite on four kind clusters. `make e2e` builds what it needs and calls this.
#
#   e2e.sh SUITE [ARG...]     run the compiled suite, creating the clusters that are missing
#   e2e.sh images             only prepare the node and job images
#   e2e.sh down               delete the clusters that E2E_KEEP kept
#
# E2E_ENGINE=host uses the Docker engine at hand and pulls stock images. E2E_ENGINE=lab starts a
# private engine with no route out and builds the images from Debian and conda-forge. The default
# is host if that engine can pull the node image.
set -euo pipefail
cd "$(dirname "$0")/../.."

CLUSTERS=(trainyard-hub trainyard-east trainyard-west trainyard-solo)
STOCK_NODE_IMAGE=kindest/node:v1.34.3
export E2E_PYTORCH_IMAGE=localhost/trainyard-e2e/pytorch:dev E2E_BUSYBOX_IMAGE=localhost/trainyard-e2e/busybox:dev
export E2E_MPI_IMAGE=localhost/trainyard-e2e/mpi:dev
export E2E_DIR=$PWD/bin/e2e
export KUBECONFIG=$E2E_DIR/kubeconfig

die() { echo "error: $*" >&2; exit 1; }

use_host() {
  node_image=$STOCK_NODE_IMAGE own_cni=false
  inside() { "$@"; }
  start_engine() { :; }
  stop_engine() { :; }
  prepare_images() {
    docker build --tag "$E2E_PYTORCH_IMAGE" - <hack/kind/pytorch.Dockerfile
    docker build --tag "$E2E_MPI_IMAGE" - <hack/kind/mpi.Dockerfile
    docker build --tag "$E2E_BUSYBOX_IMAGE" - <<<'FROM busybox:1.37'
  }
}

use_lab() {
  local tool
  for tool in docker dockerd debootstrap iptables jq tini micromamba; do
    command -v "$tool" >/dev/null || die "$tool is missing. The e2e needs a Docker engine that can pull" \
      "$STOCK_NODE_IMAGE, or else root on Debian 12, micromamba, and:" \
      "apt-get install docker.io debootstrap iptables jq tini"
  done
  ((EUID == 0)) || die "the private Docker engine needs root; or start an engine that can pull $STOCK_NODE_IMAGE"
  node_image=localhost/trainyard-e2e/node:dev own_cni=true
  DOCKER_HOST=$(hack/kind/lab.sh host)
  export DOCKER_HOST
  inside() { hack/kind/lab.sh exec "$@"; }
  start_engine() { hack/kind/lab.sh up; }
  stop_engine() { hack/kind/lab.sh down; }
  prepare_images() {
    local etcd
    etcd=$(bin/fleet tool etcd)
    hack/kind/node-image.sh "$node_image" "$etcd"
    hack/kind/pytorch-image.sh "$E2E_PYTORCH_IMAGE"
    hack/kind/mpi-image.sh "$E2E_MPI_IMAGE"
    hack/kind/busybox-image.sh "$E2E_BUSYBOX_IMAGE"
  }
}

create_clusters() {
  local name existing
  existing=$(inside "$kind" get clusters 2>/dev/null)
  for name in "${CLUSTERS[@]}"; do
    grep -qx "$name" <<<"$existing" && continue
    inside "$kind" create cluster --name "$name" --image "$node_image" --config - <<END
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
networking:
  disableDefaultCNI: $own_cni
kubeadmConfigPatches:
  # Four control planes may share two cores, where a missed renewal would restart these.
  - |
    kind: ClusterConfiguration
    controllerManager: {extraArgs: {leader-elect: "false"}}
    scheduler: {extraArgs: {leader-elect: "false"}}
END
  done
}

down() {
  inside "$kind" delete clusters "${CLUSTERS[@]}" || true
  stop_engine
}

(($# > 0)) || die "usage: $0 SUITE [ARG...] | images | down"
if [[ -z ${E2E_ENGINE:-} ]]; then
  E2E_ENGINE=lab
  if docker pull --quiet "$STOCK_NODE_IMAGE" >/dev/null 2>&1; then E2E_ENGINE=host; fi
fi
case $E2E_ENGINE in
host | lab) "use_$E2E_ENGINE" ;;
*) die "E2E_ENGINE is '$E2E_ENGINE': choose host or lab" ;;
esac
mkdir -p "$E2E_DIR"

if [[ $1 == images ]]; then
  start_engine
  prepare_images
  exit
fi
kind=$(bin/fleet tool kind)
if [[ $1 == down ]]; then
  down
  exit
fi

# The suite may run where nothing can be downloaded.
bin/fleet tool helm kubectl jobset trainer >/dev/null
if command -v micromamba >/dev/null; then bin/fleet tool weed >/dev/null; fi
go -C hack/tools/controllers mod download sigs.k8s.io/jobset github.com/kubeflow/trainer/v2

[[ -n ${E2E_KEEP:-} ]] || trap down EXIT
start_engine
prepare_images
create_clusters
inside "$@"
