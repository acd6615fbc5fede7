{{- include "trainyard.refuseRivals" . }}
{{- $args := list
  (printf "--fence-margin=%s" .Values.fenceMargin)
  (printf "--gateway-writes=%t" .Values.gateway.writes)
  (printf "--placement-strategy=%s" .Values.placement.strategy)
  (printf "--reserve-after=%s" (toJson .Values.placement.reserveAfter | trimAll "\"")) }}
{{- $ports := dict }}
{{- if .Values.logs.enabled }}
{{- $ports = dict "logs" 8444 }}
{{- $args = append $args (printf "--logs-bind-address=:%d" (int .Values.ports.logs)) }}
{{- else }}
{{- $args = append $args "--logs-bind-address=0" }}
{{- end }}
{{- if .Values.multiKueue.dispatcher }}
{{- $args = concat $args (list "--multikueue-dispatcher" (printf "--multikueue-widen-after=%s" .Values.multiKueue.widenAfter)) }}
{{- end }}
{{- $controller := dict "root" . "ports" $ports }}
{{- with .Values.clusterProfiles }}
{{- if .providers }}
{{- /* The hub reads the file once, so a change to it must also change the path, and so restart the pods. */}}
{{- $dir := printf "/var/run/trainyard/providers-%s" (toJson .providers | sha256sum | trunc 8) }}
{{- $args = concat $args (list (printf "--clusterprofile-provider-file=%s/providers.json" $dir) (printf "--clusterprofile-namespace=%s" .namespace)) }}
{{- $_ := set $controller "volumes" (append .volumes (dict "name" "providers" "configMap" (dict "name" "trainyard-hub-providers"))) }}
{{- $_ = set $controller "volumeMounts" (append .volumeMounts (dict "name" "providers" "mountPath" $dir "readOnly" true)) }}
{{- end }}
{{- end }}
{{ include "trainyard.controller" (set $controller "args" $args) }}
