{{/* The certificate that serves every port. */}}
{{- define "trainyard.certificate" -}}
{{- $name := .Chart.Name }}
{{- $namespace := .Release.Namespace }}
{{- if not .Values.certManager.enabled }}
# The controller fills this in. The chart names neither its data nor any caBundle, so an upgrade,
# whether it applies on the server or merges on the client, leaves them alone.
apiVersion: v1
kind: Secret
{{ include "trainyard.metadata" (dict "root" . "name" (printf "%s-cert" $name) "namespace" $namespace) }}
{{- else }}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "trainyard.ownMetadata" . }}
spec:
  secretName: {{ $name }}-cert
  dnsNames:
    - {{ $name }}.{{ $namespace }}.svc
  issuerRef:
    {{- .Values.certManager.issuerRef | default (dict "kind" "Issuer" "name" $name) | toYaml | nindent 4 }}
{{- if not .Values.certManager.issuerRef }}
{{- $ca := dict "root" . "name" (printf "%s-ca" $name) "namespace" $namespace }}
---
# A long-lived CA, so that clients keep trusting the certificate when it is renewed.
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "trainyard.ownMetadata" . }}
spec:
  ca: {secretName: {{ $ca.name }}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "trainyard.metadata" $ca }}
spec:
  isCA: true
  commonName: {{ $ca.name }}
  secretName: {{ $ca.name }}
  duration: 87600h
  issuerRef: {kind: Issuer, name: {{ $ca.name }}}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "trainyard.metadata" $ca }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
{{- end }}

{{/* The metadata of an object that needs the CA bundle. Takes root and optionally name. */}}
{{- define "trainyard.injectedMetadata" -}}
{{- $annotations := dict }}
{{- if .root.Values.certManager.enabled }}
{{- $annotations = dict "cert-manager.io/inject-ca-from" (printf "%s/%s" .root.Release.Namespace .root.Chart.Name) }}
{{- end }}
{{- include "trainyard.metadata" (dict "root" .root "name" .name "annotations" $annotations) }}
{{- end }}
