{{/*
One CRD. Takes root and path. CRDs are templates because Helm never upgrades those in crds/, and
they are kept because deleting one deletes every job.
*/}}
{{- define "trainyard.crd" -}}
{{- $crd := .root.Files.Get .path | fromYaml }}
{{- $annotations := merge (include "trainyard.keep" . | fromYaml) ($crd.metadata.annotations | default dict) }}
---
apiVersion: {{ $crd.apiVersion }}
kind: {{ $crd.kind }}
{{ include "trainyard.metadata" (dict "root" .root "name" $crd.metadata.name "annotations" $annotations) }}
spec:
  {{- toYaml $crd.spec | nindent 2 }}
{{- end }}

{{- define "trainyard.crds" -}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{ include "trainyard.crd" (dict "root" $ "path" $path) }}
{{- end }}
{{- end }}
{{- end }}
