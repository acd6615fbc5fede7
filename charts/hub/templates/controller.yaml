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
{{ include "trainyard.controller" (dict "root" . "args" $args "ports" $ports) }}
