{{/*
The controller's Deployment, Service and disruption budget. Takes root, args (the chart's own flags)
and ports (its own ports, by name).
*/}}
{{- define "trainyard.controller" -}}
{{- $name := .root.Chart.Name }}
{{- $values := .root.Values }}
apiVersion: apps/v1
kind: Deployment
{{ include "trainyard.ownMetadata" .root }}
spec:
  replicas: {{ $values.replicas }}
  strategy:
    # A replica must always serve the webhooks.
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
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
      securityContext:
        {{- toYaml $values.podSecurityContext | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $values $field }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "trainyard.selectorLabels" .root | nindent 14 }}
      containers:
        - name: controller
          {{- with $values.image }}
          image: {{ .repository }}:{{ .tag | default $.root.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - --cert-dir=/var/run/trainyard/certs
            - --manage-certs={{ not $values.certManager.enabled }}
            - --metrics-secure={{ $values.metrics.secure }}
            - --kueue-username={{ $values.kueue.username }}
            - --log-level={{ $values.logLevel }}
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
            - {name: health, containerPort: 8081}
            - {name: metrics, containerPort: 8443}
            - {name: webhook, containerPort: 9443}
            {{- range $portName, $port := .ports }}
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
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # Shows the reason for a refusal to start in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: certs, mountPath: /var/run/trainyard/certs, readOnly: true}
      volumes:
        - name: certs
          secret: {secretName: {{ $name }}-cert}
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
    - {name: {{ $portName }}, port: {{ $port }}, targetPort: {{ $portName }}}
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
