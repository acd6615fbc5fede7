#!/usr/bin/env bash
# The steps of docs/migration.md that are unsafe by hand. Needs kubectl, helm and jq, and acts on
# kubectl's current context, or on $HELM_KUBECONTEXT if that is set. Each step can be run again.
#
#   migrate-from-trainer.sh check
#       List the lifecycle fields that Trainyard forbids in runtimes. Fails if there are any.
#   migrate-from-trainer.sh clean-runtimes
#       Remove those fields, and print each one's value.
#   migrate-from-trainer.sh uninstall RELEASE NAMESPACE CHART [HELM-FLAG...]
#       Uninstall Trainer's release, keeping its CRDs, runtimes and jobs. CHART is the installed chart.
set -euo pipefail

CRDS=({trainjobs,trainingruntimes,clustertrainingruntimes}.trainer.kubeflow.org)

die() { echo "error: $*" >&2; exit 1; }
kubectl() { command kubectl ${HELM_KUBECONTEXT:+--context "$HELM_KUBECONTEXT"} "$@"; }

# Prints one line for each forbidden field: kind, namespace ("-" for none), name, JSON pointer, value.
forbidden_fields() {
  kubectl get trainingruntimes.trainer.kubeflow.org,clustertrainingruntimes.trainer.kubeflow.org -A -o json | jq -r '
    .items[] as $runtime
    | ["spec", "template", "spec"] as $jobset
    | ($jobset + ["ttlSecondsAfterFinished"]),
      ($jobset + ["replicatedJobs", ($runtime.spec.template.spec.replicatedJobs // [] | keys[]), "template", "spec"]
        | . + (["ttlSecondsAfterFinished"], ["activeDeadlineSeconds"], ["template", "spec", "activeDeadlineSeconds"]))
    | . as $path
    | ($runtime | getpath($path) | values) as $value
    | [$runtime.kind, $runtime.metadata.namespace // "-", $runtime.metadata.name, "/" + ($path | map(tostring) | join("/")), $value]
    | @tsv'
}

check() {
  local fields
  fields=$(forbidden_fields)
  if [[ -n $fields ]]; then
    echo "$fields"
    die "these runtimes have lifecycle fields that Trainyard forbids: run '$0 clean-runtimes'"
  fi
  echo "No runtime has a forbidden field."
}

clean_runtimes() {
  local fields kind namespace name pointer value
  fields=$(forbidden_fields)
  while read -r kind namespace name pointer value; do
    [[ -n $kind ]] || continue
    # The test refuses the patch if someone has changed the field since it was read.
    kubectl patch "$kind.trainer.kubeflow.org" "$name" --namespace "${namespace/#-/default}" --type json --patch \
      "[{\"op\": \"test\", \"path\": \"$pointer\", \"value\": $value}, {\"op\": \"remove\", \"path\": \"$pointer\"}]" >/dev/null
    echo "$kind ${namespace/#-/}/$name: removed $pointer (was $value)"
  done <<<"$fields"
  check
}

uninstall() {
  (($# >= 3)) || die "usage: $0 uninstall RELEASE NAMESPACE CHART [HELM-FLAG...]"
  local release=$1 namespace=$2 chart=$3 installed manifest
  shift 3
  installed=$(helm get metadata "$release" --namespace "$namespace" -o json) ||
    die "cannot read the release $release in $namespace: see 'helm list -A'. If it is gone, this step is done"
  [[ $(jq -r .chart <<<"$installed") == kubeflow-trainer ]] || die "the release $release is not of the chart kubeflow-trainer"
  check

  # `helm uninstall` looks for this annotation in the release's stored manifest, not on the live CRD.
  # Only an upgrade honours the live one, so the CRDs must leave the release by an upgrade.
  kubectl annotate crd "${CRDS[@]}" helm.sh/resource-policy=keep --overwrite
  # Helm 4 applies on the server, where the controllers own the certificates in the chart's Secrets.
  if [[ $(helm upgrade --help) == *--force-conflicts* ]]; then set -- --force-conflicts "$@"; fi
  helm upgrade "$release" "$chart" --namespace "$namespace" --version "$(jq -r .version <<<"$installed")" \
    --reuse-values --set crds.enabled=false --no-hooks "$@" >/dev/null
  manifest=$(helm get manifest "$release" --namespace "$namespace")
  if grep -q '^kind: CustomResourceDefinition' <<<"$manifest"; then
    die "the release still holds a CRD, which uninstalling would delete with all its objects. Nothing was uninstalled"
  fi

  # The chart's pre-delete hook would delete the runtimes that it installed.
  helm uninstall "$release" --namespace "$namespace" --no-hooks --cascade foreground --wait
  # Trainyard refuses to start until this Lease has lapsed.
  kubectl delete lease trainer.kubeflow.org --namespace "$namespace" --ignore-not-found
  echo "Trainer is uninstalled. Its CRDs, runtimes and jobs remain."
}

for tool in kubectl helm jq; do
  type -P "$tool" >/dev/null || die "$tool is not on the PATH"
done
case ${1:-} in
check) check ;;
clean-runtimes) clean_runtimes ;;
uninstall) uninstall "${@:2}" ;;
*) die "usage: $0 check | clean-runtimes | uninstall RELEASE NAMESPACE CHART [HELM-FLAG...]" ;;
esac
