{{/*
Stops an install beside another TrainJob controller. The controller would refuse to start, but by
then its webhooks would be in place and block the other controller's jobs.
*/}}
{{- define "trainyard.refuseRivals" -}}
{{- $rivals := dict
  "validator.trainer.kubeflow.org" "Kubeflow Trainer. Do not `helm uninstall` it, which deletes every TrainJob: follow docs/migration.md"
  "trainyard-hub" "the Trainyard hub. A hub cannot be its own worker: use another cluster"
  "trainyard-worker" "the Trainyard worker. A worker cannot also be a hub: use another cluster" }}
{{- range $name, $rival := omit $rivals .Chart.Name }}
{{- if lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" $name }}
{{- fail (printf "a cluster can have one TrainJob controller, and this one has %s" $rival) }}
{{- end }}
{{- end }}
{{- end }}
