# The worker adds its credential for the hub, which an upgrade leaves alone. Deleting this revokes both directions.
apiVersion: v1
kind: Secret
{{ include "trainyard.metadata" (dict "root" . "name" "trainyard-hub-link-tunnel" "namespace" .Release.Namespace "labels" (dict "trainyard.dev/token-for" "tunnel")) }}
{{- with .Values.tunnel.invitation }}
data:
  invitation: {{ b64enc . }}
{{- end }}
