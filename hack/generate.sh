#!/usr/bin/env bash
# Writes the deep-copy methods, and the charts' CRDs and roles. Needs $CONTROLLER_GEN.
set -euo pipefail
cd "$(dirname "$0")/.."
: "${CONTROLLER_GEN:?is not set: run this through make generate}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$CONTROLLER_GEN" object crd:generateEmbeddedObjectMeta=true paths=./api/... output:crd:dir="$work/raw"
go run ./hack/crdtrim "$work/raw" "$work/crds"

for side in hub worker; do
  files=charts/$side/files
  mkdir -p "$files/crds" "$files/rbac"
  cp "$work"/crds/trainer.kubeflow.org_*.yaml "$files/crds"
  "$CONTROLLER_GEN" rbac:roleName="trainyard-$side" paths="./$side" output:rbac:dir="$files/rbac"
done
cp "$work"/crds/trainyard.dev_{workerclusters,recoveries}.yaml charts/hub/files/crds
cp "$work/crds/trainyard.dev_workerreports.yaml" charts/worker/files/crds
# A TrainJob under another name: see internal/scheme.
sed -e 's/^  name: trainjobs\.trainer\.kubeflow\.org$/  name: trainjobcopies.trainyard.dev/' -e 's/^  group: .*/  group: trainyard.dev/' \
  -e '/^  names:$/,/^  scope:/{s/TrainJob/TrainJobCopy/;s/trainjobs$/trainjobcopies/;s/trainjob$/trainjobcopy/;}' \
  "$work/crds/trainer.kubeflow.org_trainjobs.yaml" >charts/worker/files/trainjobcopies-crd.yaml
