{{- define "trainyard.worker.view" }}
- apiGroups: [trainyard.dev]
  resources: [workerreports]
  verbs: [get, list, watch]
{{- end }}
{{ include "trainyard.identity" (dict "root" . "name" .Chart.Name) }}
{{- if not .Values.besideHub }}
{{ include "trainyard.userRoles" (dict "root" . "view" (include "trainyard.worker.view" .)) }}
{{- end }}
