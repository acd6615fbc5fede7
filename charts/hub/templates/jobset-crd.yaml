{{- /* A JobSet CRD that this release did not install belongs to someone else, and is left alone. */}}
{{- if .Values.jobSetCRD.install }}
{{- $existing := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "jobsets.jobset.x-k8s.io" }}
{{- if or (not $existing) (eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $existing) .Release.Name) }}
{{ include "trainyard.crd" (dict "root" . "path" "files/jobset-crd.yaml") }}
{{- end }}
{{- end }}
