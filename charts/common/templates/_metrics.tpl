{{/* The right to read metrics, and the ServiceMonitor. */}}
{{- define "trainyard.metrics" -}}
{{- $reader := dict "root" . "name" "trainyard-metrics-reader" }}
{{- /* Beside the hub, its readers can read both. */}}
{{- if not .Values.besideHub }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "trainyard.metadata" $reader }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
{{- with .Values.metrics.readers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "trainyard.metadata" $reader }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: trainyard-metrics-reader}
subjects:
  {{- range . }}
  - {kind: ServiceAccount, name: {{ .name | quote }}, namespace: {{ .namespace | quote }}}
  {{- end }}
{{- end }}
{{- end }}
{{- if .Values.metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "trainyard.metadata" (dict "root" . "namespace" .Release.Namespace "labels" .Values.metrics.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels:
      {{- include "trainyard.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: metrics
      # Else the label namespace would be this one, and not that of the jobs.
      honorLabels: true
      interval: {{ .Values.metrics.serviceMonitor.interval }}
      {{- if .Values.metrics.secure }}
      scheme: https
      {{- with .Values.metrics.serviceMonitor.tokenSecret }}
      authorization:
        credentials: {name: {{ quote . }}, key: token}
      {{- else }}
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      {{- end }}
      tlsConfig:
        serverName: {{ .Chart.Name }}.{{ .Release.Namespace }}.svc
        ca:
          secret: {name: {{ .Chart.Name }}-cert, key: ca.crt}
      {{- end }}
{{- end }}
{{- end }}
