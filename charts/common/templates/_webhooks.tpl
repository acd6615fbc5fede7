{{/*
One webhook. Takes root, name, path, resource, operations, failurePolicy, when (a CEL expression) and
exempt (a user name, or nothing).
*/}}
{{- define "trainyard.webhook" -}}
- name: {{ .name }}.trainyard.dev
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: {{ .failurePolicy }}
  timeoutSeconds: {{ ternary 3 10 (eq .failurePolicy "Ignore") }}
  clientConfig:
    service: {name: {{ .root.Chart.Name }}, namespace: {{ .root.Release.Namespace | quote }}, port: 443, path: {{ .path }}}
  rules:
    - apiGroups: [trainer.kubeflow.org]
      apiVersions: [v1alpha1]
      resources: [{{ .resource }}]
      operations: [{{ .operations }}]
  {{- if eq .resource "clustertrainingruntimes" }}
  # Trainer's label for a runtime that is applied along with the controller, before it can answer.
  # It does not count on the kind that a namespace's administrator writes.
  objectSelector:
    matchExpressions:
      - {key: trainer.kubeflow.org/webhook-validation, operator: NotIn, values: [disabled]}
  {{- end }}
  matchConditions:
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp){{ if ne .resource "trainjobs" }} || oldObject == null || object.?spec != oldObject.?spec{{ end }}"
    {{- with .exempt }}
    - name: not-checked-on-the-hub
      expression: request.userInfo.username != '{{ . }}'
    {{- end }}
    - name: has-something-to-do
      expression: >-
        {{ .when }}
{{- end }}

{{/* CEL: an update changes the labels, or an annotation other than kubectl's record of the last apply. */}}
{{- define "trainyard.cel.metadataChanged" -}}
object.metadata.?labels != oldObject.metadata.?labels || [object, oldObject].exists(o, o.metadata.?annotations.orValue({}).exists(key, key != 'kubectl.kubernetes.io/last-applied-configuration' && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))
{{- end }}

{{/*
Both webhook configurations. Takes root and exempt. A webhook is called only when it has something
to do, so suspending, resuming, changing a TTL and removing a finalizer work with the controller down.
*/}}
{{- define "trainyard.webhooks" -}}
{{- $metadataChanged := include "trainyard.cel.metadataChanged" . }}
{{- $patchesChanged := "object.?spec.?runtimePatches != oldObject.?spec.?runtimePatches" }}
{{- $ttlChanged := "object.?spec.?ttlSecondsAfterFinished != oldObject.?spec.?ttlSecondsAfterFinished" }}
{{- $byKueue := printf "request.userInfo.username == '%s'" .root.Values.kueue.username }}
{{- $jobs := dict "root" .root "exempt" .exempt "resource" "trainjobs" "operations" "CREATE, UPDATE" "failurePolicy" "Fail" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "trainyard.injectedMetadata" . }}
webhooks:
{{- $when := printf "oldObject == null ? object.?spec.?runtimePatches.hasValue() : (%s || (%s && %s))" $patchesChanged $byKueue $ttlChanged }}
{{ include "trainyard.webhook" (merge (dict "name" "mutate-trainjob" "path" "/mutate-trainjob" "when" $when) $jobs) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "trainyard.injectedMetadata" . }}
webhooks:
{{- $when = printf "oldObject == null || %s || %s" $patchesChanged $metadataChanged }}
{{ include "trainyard.webhook" (merge (dict "name" "validate-trainjob" "path" "/validate-trainjob" "when" $when) $jobs) }}
{{- $when = printf "%s && !(%s || %s)" $ttlChanged $patchesChanged $metadataChanged }}
{{ include "trainyard.webhook" (merge (dict "name" "warn-trainjob-ttl" "path" "/validate-trainjob" "when" $when "operations" "UPDATE" "failurePolicy" "Ignore") $jobs) }}
{{- $when = printf "oldObject == null || object.?spec != oldObject.?spec || %s" $metadataChanged }}
{{- range list "trainingruntime" "clustertrainingruntime" }}
{{ include "trainyard.webhook" (merge (dict "name" (printf "validate-%s" .) "path" (printf "/validate-%s" .) "when" $when "resource" (printf "%ss" .)) $jobs) }}
{{- end }}
{{- end }}
