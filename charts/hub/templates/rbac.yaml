{{- define "trainyard.hub.view" }}
- apiGroups: [trainyard.dev]
  resources: [workerclusters]
  verbs: [get, list, watch]
- apiGroups: [logs.trainyard.dev]
  resources: [trainjobs/pods, trainjobs/log, trainjobs/events]
  verbs: [get]
- apiGroups: [logs.trainyard.dev]
  resources: [queue, clusters, history, usage]
  verbs: [list]
- apiGroups: [logs.trainyard.dev]
  resources: [reports, history]
  verbs: [get]
{{- end }}
{{ include "trainyard.identity" (dict "root" . "name" .Chart.Name) }}
{{ include "trainyard.userRoles" (dict "root" . "view" (include "trainyard.hub.view" .)) }}
