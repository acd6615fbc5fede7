{{- with .Values.clusterProfiles }}
{{- if .providers }}
apiVersion: v1
kind: ConfigMap
{{ include "trainyard.metadata" (dict "root" $ "name" "trainyard-hub-providers" "namespace" $.Release.Namespace) }}
data:
  providers.json: {{ dict "providers" .providers | toJson | quote }}
{{ include "trainyard.extraGrant" (dict "root" $ "name" "trainyard-hub-profiles" "namespace" (.namespace | default $.Release.Namespace)) }}
{{- end }}
{{- end }}
