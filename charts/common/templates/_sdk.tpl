{{/* What the Kubeflow SDK reads outside its user's namespace. */}}
{{- define "trainyard.sdk" -}}
{{- $public := dict "root" . "name" "kubeflow-trainer-public" "namespace" (.Values.sdk.namespace | default .Release.Namespace) }}
---
apiVersion: v1
kind: ConfigMap
{{ include "trainyard.metadata" $public }}
data:
  # The version of Trainer whose API is served.
  kubeflow_trainer_version: v2.3.0
  trainyard_version: {{ .Chart.AppVersion | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "trainyard.metadata" $public }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kubeflow-trainer-public]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "trainyard.metadata" $public }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kubeflow-trainer-public}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- $reader := dict "root" . "name" "trainyard-runtime-reader" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "trainyard.metadata" $reader }}
rules:
  - apiGroups: [trainer.kubeflow.org]
    resources: [clustertrainingruntimes]
    verbs: [get, list, watch]
{{- with .Values.rbac.runtimeReaderGroups }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "trainyard.metadata" $reader }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: trainyard-runtime-reader}
subjects:
  {{- range . }}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }}}
  {{- end }}
{{- end }}
{{- end }}
