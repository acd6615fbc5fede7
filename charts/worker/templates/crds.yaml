{{- if not .Values.besideHub }}
{{ include "trainyard.crds" . }}
{{- else if .Values.crds.install }}
{{ include "trainyard.crd" (dict "root" . "path" "files/crds/trainyard.dev_workerreports.yaml") }}
{{ include "trainyard.crd" (dict "root" . "path" "files/trainjobcopies-crd.yaml") }}
{{- end }}
