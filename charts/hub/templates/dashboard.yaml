{{- with .Values.grafanaDashboard }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
{{ include "trainyard.metadata" (dict "root" $ "name" "trainyard-dashboard" "namespace" (.namespace | default $.Release.Namespace) "labels" .labels) }}
data:
  trainyard.json: {{ $.Files.Get "files/dashboard.json" | quote }}
{{- end }}
{{- end }}
