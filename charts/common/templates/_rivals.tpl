{{/*
Stops an install beside another TrainJob controller. The controller would refuse to start, but by
then its webhooks would be in place and block the other controller's jobs.
*/}}
{{- define "trainyard.refuseRivals" -}}
{{- $rivals := dict
  "validator.trainer.kubeflow.org" "Kubeflow Trainer. Do not `helm uninstall` it, which deletes every TrainJob: follow docs/migration.md"
  "trainyard-hub" "the Trainyard hub. To run jobs here too, set besideHub=true"
  "trainyard-worker" "the Trainyard worker. To add the hub beside it, first upgrade the worker with besideHub=true" }}
{{- range $name, $rival := omit $rivals .Chart.Name }}
{{- if lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" $name }}
{{- fail (printf "a cluster can have one TrainJob controller, and this one has %s" $rival) }}
{{- end }}
{{- end }}
{{- end }}

{{/*
The same guard as a hook, for tools that render without a cluster. Argo CD runs it before each sync.
Its pod lacks the selector's label, so that the Service sends it nothing.
*/}}
{{- define "trainyard.installCheck" -}}
{{- if and .Values.installCheck.enabled (not (lookup "v1" "Namespace" "" "kube-system")) }}
{{- $name := printf "%s-install-check" .Chart.Name }}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $early := dict "root" . "name" $name "annotations" (merge (dict "helm.sh/hook-weight" "-1") $hook) }}
apiVersion: v1
kind: ServiceAccount
{{ include "trainyard.metadata" (merge (dict "namespace" .Release.Namespace) $early) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "trainyard.metadata" $early }}
rules:
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "trainyard.metadata" $early }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: batch/v1
kind: Job
{{ include "trainyard.metadata" (dict "root" . "name" $name "namespace" .Release.Namespace "annotations" $hook) }}
spec:
  backoffLimit: 1
  activeDeadlineSeconds: 600
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      {{- include "trainyard.podSettings" . | nindent 6 }}
      containers:
        - name: check
          {{- include "trainyard.containerSettings" . | nindent 10 }}
          args: [--check-install, {{ printf "--namespace=%s" .Release.Namespace | quote }}]
{{- end }}
{{- end }}
