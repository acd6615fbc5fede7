{{/*
The controller's Deployment, Service and disruption budget. Takes root, args (the chart's own flags)
and ports (the Service's own ports, by name). One with the webhooks' number in the values shares it.
It may also take volumes and volumeMounts.
*/}}
{{- define "trainyard.controller" -}}
{{- $name := .root.Chart.Name }}
{{- $values := .root.Values }}
{{- $ports := pick $values.ports "health" "metrics" "webhook" }}
{{- range $portName, $_ := .ports }}
{{- if not (and (eq $portName "logs") (eq (int $values.ports.logs) (int $values.ports.webhook))) }}
{{- $_ = set $ports $portName (get $values.ports $portName) }}
{{- end }}
{{- end }}
{{- $numbers := values $ports | toStrings }}
{{- if ne (len $numbers) (len (uniq $numbers)) }}
{{- fail "each of ports must have its own number; only the hub's logs may have the webhook's" }}
{{- end }}
{{- if and $values.hostNetwork (has "10250" $numbers) }}
{{- fail "with hostNetwork the kubelet has port 10250: choose another in ports" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
{{ include "trainyard.ownMetadata" .root }}
spec:
  replicas: {{ $values.replicas }}
  strategy:
    {{- if $values.hostNetwork }}
    # An old replica must first give up its node's ports.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    # A replica must always serve the webhooks.
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels:
      {{- include "trainyard.selectorLabels" .root | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "trainyard.labels" .root | fromYaml) $values.podLabels | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "trainyard.podSettings" .root | nindent 6 }}
      {{- if $values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      dnsPolicy: {{ $values.dnsPolicy | default (ternary "ClusterFirstWithHostNet" "ClusterFirst" $values.hostNetwork) }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "trainyard.selectorLabels" .root | nindent 14 }}
      containers:
        - name: controller
          {{- include "trainyard.containerSettings" .root | nindent 10 }}
          args:
            - --cert-dir=/var/run/trainyard/certs
            - --manage-certs={{ not $values.certManager.enabled }}
            - --metrics-secure={{ $values.metrics.secure }}
            - --kueue-username={{ $values.kueue.username }}
            - --health-probe-bind-address=:{{ $ports.health }}
            - --metrics-bind-address=:{{ $ports.metrics }}
            - --webhook-bind-address=:{{ $ports.webhook }}
            {{- with $values.priorityClasses }}
            - {{ printf "--priority-classes=%s" (join "," .) | quote }}
            {{- end }}
            - --log-level={{ $values.logLevel }}
            {{- if not $values.lastOutput }}
            - --hide-output
            {{- end }}
            {{- with include "trainyard.archiveArgs" .root }}
            {{- trim . | nindent 12 }}
            {{- end }}
            {{- range concat .args $values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
            {{- with $values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            {{- range $portName, $port := $ports }}
            - {name: {{ $portName }}, containerPort: {{ $port }}}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Keep serving until the Service has stopped sending requests here.
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: certs, mountPath: /var/run/trainyard/certs, readOnly: true}
            {{- if $values.archive.credentialsSecret }}
            - {name: archive, mountPath: /var/run/trainyard/archive, readOnly: true}
            {{- end }}
            {{- with .volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: certs
          secret: {secretName: {{ $name }}-cert}
        {{- with $values.archive.credentialsSecret }}
        - name: archive
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with .volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
---
apiVersion: v1
kind: Service
{{ include "trainyard.ownMetadata" .root }}
spec:
  selector:
    {{- include "trainyard.selectorLabels" .root | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8443, targetPort: metrics}
    {{- range $portName, $port := .ports }}
    - {name: {{ $portName }}, port: {{ $port }}, targetPort: {{ ternary $portName "webhook" (hasKey $ports $portName) }}}
    {{- end }}
{{- if $values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "trainyard.ownMetadata" .root }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "trainyard.selectorLabels" .root | nindent 6 }}
{{- end }}
{{- end }}

{{/* What every pod of the chart has. */}}
{{- define "trainyard.podSettings" -}}
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $field }}
{{ $field }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{/* What every container of the chart has. */}}
{{- define "trainyard.containerSettings" -}}
image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources:
  {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
# Shows the reason for a refusal to start in `kubectl describe pod`.
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
