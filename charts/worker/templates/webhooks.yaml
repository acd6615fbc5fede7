{{- if not .Values.besideHub }}
{{ include "trainyard.webhooks" (dict "root" . "exempt" (include "trainyard.linkUser" .)) }}
{{- end }}
