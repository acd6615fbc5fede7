#!/usr/bin/env bash
# The steps of docs/migration.md that are unsafe by hand. Needs kubectl, helm and jq, and acts on
# kubectl's current context, or on $HELM_KUBECONTEXT if that is set. Each step can be run again.
#
#   migrate-from-trainer.sh check
#       List the lifecycle fields that Trainyard forbids in runtimes, and what it lacks of Trainer v2.4.
#       Fails if there is any.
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

# Prints kind, namespace, name and field for each use of Trainer v2.4 by a runtime or an unfinished job.
newer_features() {
  kubectl get "$(IFS=, && echo "${CRDS[*]}")" -A -o json | jq -r '
    .items[] | select(any(.status.conditions[]?; .status == "True" and (.type == "Complete" or .type == "Failed")) | not)
    | . as $object
    | {spec} | paths | map(strings) | join(".")
    | select(test("^spec[.](trainer[.]resourceClaimsPerNode"
        + "|runtimePatches[.].*[.]spec[.](schedulerName|resourceClaims|(initC|c)ontainers[.]resources)"
        + "|(template[.]spec[.](replicatedJobs[.]template[.]spec[.])?)?scheduling|template[.]spec[.]activeDeadlineSeconds)$"))
    | [$object.kind, $object.metadata.namespace // "-", $object.metadata.name, .] | @tsv' | uniq
  if [[ -n $(kubectl get crd optimizationjobs.trainer.kubeflow.org --ignore-not-found -o name) ]]; then
    kubectl get optimizationjobs.trainer.kubeflow.org -A -o json | jq -r '.items[] | [.kind, .metadata.namespace, .metadata.name] | @tsv'
  fi
}

check() {
  local fields newer
  fields=$(forbidden_fields) newer=$(newer_features)
  if [[ -n $(kubectl get crd jobsets.jobset.x-k8s.io --ignore-not-found \
    -o 'jsonpath={.spec.versions[*].schema.openAPIV3Schema.properties.spec.properties.activeDeadlineSeconds}') ]]; then
    echo "This cluster's JobSet is newer than v0.12. If you must install JobSet again, install the version that it has now."
  fi
  if [[ -n $fields ]]; then
    echo "$fields"
    die "these runtimes have lifecycle fields that Trainyard forbids: run '$0 clean-runtimes'"
  fi
  if [[ -n $newer ]]; then
    echo "$newer"
    die "Trainyard lacks these parts of Trainer v2.4: let the jobs finish, and change or delete the rest as docs/migration.md says"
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
