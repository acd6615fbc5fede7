{{/* The user name under which a hub reaches this cluster. */}}
{{- define "trainyard.linkUser" -}}
system:serviceaccount:{{ .Release.Namespace }}:trainyard-hub-link
{{- end }}

{{/* Enforces the ValidatingAdmissionPolicy of the same name. Takes root and name. */}}
{{- define "trainyard.policyBinding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "trainyard.metadata" . }}
spec:
  policyName: {{ .name }}
  validationActions: [Deny]
{{- end }}
