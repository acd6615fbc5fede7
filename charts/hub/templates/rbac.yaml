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
  resources: [reports, history, code]
  verbs: [get]
# The gateway authorises each request that it carries. A POST is how a viewer asks what they may do.
- apiGroups: [logs.trainyard.dev]
  resources: [fleets/proxy]
  verbs: [get, create]
{{- end }}
{{- define "trainyard.hub.edit" }}
- apiGroups: [logs.trainyard.dev]
  resources: [fleets/proxy]
  verbs: [update, patch, delete]
- apiGroups: [logs.trainyard.dev]
  resources: [trainjobs/exec, trainjobs/portforward, placements]
  verbs: [create]
{{- end }}
{{ include "trainyard.identity" (dict "root" . "name" .Chart.Name) }}
{{ include "trainyard.userRoles" (dict "root" . "view" (include "trainyard.hub.view" .) "edit" (include "trainyard.hub.edit" .)) }}
{{- if and .Values.logs.enabled .Values.gateway.writes }}
{{- include "trainyard.grant" (dict "root" . "name" "trainyard-hub-gateway" "account" .Chart.Name) }}
{{- end }}
{{- if .Values.multiKueue.dispatcher }}
{{ include "trainyard.extraGrant" (dict "root" . "name" "trainyard-hub-multikueue") }}
{{- end }}
