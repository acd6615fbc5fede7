{{- if not .Values.besideHub }}
{{ include "trainyard.installCheck" . }}
{{- end }}
