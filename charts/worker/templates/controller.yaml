{{- $args := list
  (printf "--sdk-status=%t" .Values.sdkStatus)
  (printf "--pack-pods=%t" .Values.packPods)
  (printf "--heartbeat-interval=%s" .Values.heartbeatInterval)
  (printf "--runtime-retention=%s" .Values.runtimeRetention)
  (printf "--create-namespaces=%t" .Values.createNamespaces) }}
{{- if .Values.besideHub }}
{{- $args = append $args "--beside-hub" }}
{{- else }}
{{- include "trainyard.refuseRivals" . }}
{{- end }}
{{- with .Values.namespaceLabels }}
{{- $pairs := list }}
{{- range $key, $value := . }}
{{- $pairs = append $pairs (printf "%s=%s" $key $value) }}
{{- end }}
{{- $args = append $args (printf "--namespace-labels=%s" (join "," $pairs)) }}
{{- end }}
{{- if .Values.archive.bucket }}
{{- $args = append $args (printf "--archive-max-job-bytes=%s" (toJson .Values.archive.maxJobBytes | trimAll "\"")) }}
{{- end }}
{{- $ports := dict }}
{{- if .Values.progress.enabled }}
{{- $ports = dict "progress" 10443 }}
{{- $args = append $args (printf "--progress-bind-address=:%d" (int .Values.ports.progress)) }}
{{- else }}
{{- $args = append $args "--progress-bind-address=0" }}
{{- end }}
{{ include "trainyard.controller" (dict "root" . "args" $args "ports" $ports) }}
