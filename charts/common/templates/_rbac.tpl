{{/* A Role or ClusterRole with the rules that were generated into files/rbac. Takes root, kind and name. */}}
{{- define "trainyard.generatedRole" -}}
{{- $rules := list }}
{{- range $path, $_ := .root.Files.Glob "files/rbac/*.yaml" }}
{{- range regexSplit "(?m)^---$" ($.root.Files.Get $path) -1 }}
{{- $role := fromYaml . }}
{{- if and $role (eq $role.kind $.kind) (eq $role.metadata.name $.name) }}
{{- $rules = concat $rules $role.rules }}
{{- end }}
{{- end }}
{{- end }}
{{- if not $rules }}
{{- fail (printf "files/rbac has no %s %s: run `make generate`" .kind .name) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
{{ include "trainyard.metadata" (dict "root" .root "name" .name "namespace" (ternary .root.Release.Namespace "" (eq .kind "Role"))) }}
rules:
  {{- toYaml $rules | nindent 2 }}
{{- end }}

{{/* A ServiceAccount, bound to the generated Role and ClusterRole of its name. Takes root and name. */}}
{{- define "trainyard.identity" -}}
---
apiVersion: v1
kind: ServiceAccount
{{ include "trainyard.metadata" (dict "root" .root "name" .name "namespace" .root.Release.Namespace) }}
{{- include "trainyard.grant" (dict "root" .root "name" .name "account" .name) }}
{{- end }}

{{/* The generated Role and ClusterRole of a name, bound to a ServiceAccount. Takes root, name and account. */}}
{{- define "trainyard.grant" -}}
{{- $namespace := .root.Release.Namespace }}
{{- range $kind := list "ClusterRole" "Role" }}
{{ include "trainyard.generatedRole" (dict "root" $.root "kind" $kind "name" $.name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "trainyard.metadata" (dict "root" $.root "name" $.name "namespace" (ternary $namespace "" (eq $kind "Role"))) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $.account }}, namespace: {{ $namespace | quote }}}
{{- end }}
{{- end }}

{{/* A generated ClusterRole, bound to the controller everywhere or in one namespace. Takes root, name and optionally namespace. */}}
{{- define "trainyard.extraGrant" -}}
{{ include "trainyard.generatedRole" (dict "root" .root "kind" "ClusterRole" "name" .name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
{{ include "trainyard.metadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .root.Chart.Name }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end }}

{{/*
The roles of people. Each includes the one before it, so it can also be bound by itself. Takes root,
and view and edit, the chart's own additions to those roles.
*/}}
{{- define "trainyard.userRoles" -}}
{{- range $level := list "view" "edit" "admin" }}
{{- $labels := dict }}
{{- if $.root.Values.rbac.aggregate }}
{{- $labels = dict (printf "rbac.authorization.k8s.io/aggregate-to-%s" $level) "true" }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "trainyard.metadata" (dict "root" $.root "name" (printf "trainyard-%s" $level) "labels" $labels) }}
rules:
  - apiGroups: [trainer.kubeflow.org]
    resources: [trainjobs, trainjobs/status, trainingruntimes, clustertrainingruntimes]
    verbs: [get, list, watch]
  {{- $.view | trim | nindent 2 }}
  {{- if ne $level "view" }}
  - apiGroups: [trainer.kubeflow.org]
    resources: [trainjobs{{ if eq $level "admin" }}, trainingruntimes{{ end }}]
    verbs: [create, update, patch, delete, deletecollection]
  {{- $.edit | default "" | trim | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}
