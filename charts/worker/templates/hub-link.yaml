{{ include "trainyard.identity" (dict "root" . "name" "trainyard-hub-link") }}
{{- /* Not bound here: the worker binds it in each namespace labelled trainyard.dev/hub-access=true. */}}
{{ include "trainyard.generatedRole" (dict "root" . "kind" "ClusterRole" "name" "trainyard-hub-access") }}
{{- if .Values.allowExec }}
  - apiGroups: [""]
    resources: [pods/exec, pods/portforward]
    verbs: [get, create]
{{- end }}
{{- if .Values.createNamespaces }}
{{- $creator := dict "root" . "name" "trainyard-hub-link-namespaces" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "trainyard.metadata" $creator }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "trainyard.metadata" $creator }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $creator.name }}}
subjects:
  - {kind: ServiceAccount, name: trainyard-hub-link, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
