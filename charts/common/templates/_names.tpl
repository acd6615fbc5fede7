{{/*
Every object takes the chart's name, not the release's: a cluster has one TrainJob controller, and
the controllers and `kubectl trainyard` find these objects by name.
*/}}

{{- define "trainyard.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
{{- end }}

{{- define "trainyard.labels" -}}
{{ include "trainyard.selectorLabels" . }}
app.kubernetes.io/instance: {{ .Release.Name }}
app.kubernetes.io/version: {{ .Chart.AppVersion | trunc 63 | quote }}
app.kubernetes.io/part-of: trainyard
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The metadata of an object. Takes root, and optionally name, namespace, labels and annotations. */}}
{{- define "trainyard.metadata" -}}
metadata:
  name: {{ .name | default .root.Chart.Name }}
  {{- with .namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels:
    {{- include "trainyard.labels" .root | nindent 4 }}
    {{- with .labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* The metadata of an object with the chart's name in the release's namespace. */}}
{{- define "trainyard.ownMetadata" -}}
{{ include "trainyard.metadata" (dict "root" . "namespace" .Release.Namespace) }}
{{- end }}

{{/* Annotations that keep an object through `helm uninstall` and an Argo CD or Flux prune. */}}
{{- define "trainyard.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false,ServerSideApply=true
kustomize.toolkit.fluxcd.io/prune: disabled
{{- end }}
