{{- if .Values.logs.enabled }}
apiVersion: apiregistration.k8s.io/v1
kind: APIService
{{ include "trainyard.injectedMetadata" (dict "root" . "name" "v1alpha1.logs.trainyard.dev") }}
spec:
  group: logs.trainyard.dev
  version: v1alpha1
  # Below the CRDs' 1000, so that `kubectl get trainjobs` means Trainer's kind.
  groupPriorityMinimum: 100
  versionPriority: 10
  service: {name: {{ .Chart.Name }}, namespace: {{ .Release.Namespace | quote }}, port: 8444}
---
# Lets the hub read the CA by which it recognises requests that the API server passes on.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "trainyard.metadata" (dict "root" . "name" "trainyard-hub-auth-reader" "namespace" "kube-system") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
  - {kind: ServiceAccount, name: {{ .Chart.Name }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
