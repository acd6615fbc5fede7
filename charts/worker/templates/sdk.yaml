{{- if not .Values.besideHub }}
{{ include "trainyard.sdk" . }}
{{- end }}
