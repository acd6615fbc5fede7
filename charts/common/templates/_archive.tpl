{{/* The flags of the archive, as a YAML list. */}}
{{- define "trainyard.archiveArgs" -}}
{{- with .Values.archive }}
{{- if .bucket }}
{{- if not .endpoint }}
{{- fail "archive.bucket needs archive.endpoint, such as https://s3.us-east-1.amazonaws.com" }}
{{- end }}
{{- if eq (empty .credentialsSecret) (not .ambientCredentials) }}
{{- fail "the archive needs one of archive.credentialsSecret and archive.ambientCredentials" }}
{{- end }}
{{- range $name := list "endpoint" "bucket" "prefix" "region" }}
- {{ printf "--archive-%s=%v" $name (get $.Values.archive $name) | quote }}
{{- end }}
- {{ ternary "--archive-ambient-credentials" "--archive-credentials-dir=/var/run/trainyard/archive" .ambientCredentials }}
{{- else if or .endpoint .credentialsSecret }}
{{- fail "archive.endpoint and archive.credentialsSecret need archive.bucket" }}
{{- end }}
{{- end }}
{{- end }}
