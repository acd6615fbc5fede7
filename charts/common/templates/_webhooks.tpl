{{/*
One webhook. Takes root, name, path, resource, operations, failurePolicy, when (a CEL expression),
exempt (a user name, or nothing) and optionally unless (CEL for when the exemption does not hold).
*/}}
{{- define "trainyard.webhook" -}}
- name: {{ .name }}.trainyard.dev
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: {{ .failurePolicy }}
  timeoutSeconds: {{ ternary 3 10 (eq .failurePolicy "Ignore") }}
  {{- if hasPrefix "mutate" .name }}
  # To have the last word if Kueue's webhook is called twice.
  reinvocationPolicy: IfNeeded
  {{- end }}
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
      expression: >-
        request.userInfo.username != '{{ . }}'{{ with $.unless }} || {{ . }}{{ end }}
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
{{- $fraction := "['limits', 'requests'].exists(list, object.?spec.?trainer.?resourcesPerNode[?list].orValue({}).exists(name, type(object.spec.trainer.resourcesPerNode[list][name]) == double))" }}
{{- $respelt := "['runtimePatches', 'trainer', 'initializer', 'managedBy'].exists(part, object.?spec[?part] != oldObject.?spec[?part])" }}
{{- $replaced := "object.metadata.?creationTimestamp.orValue(null) == null" }}
{{- $kueuePatch := "object.?spec.?runtimePatches.orValue([]).exists(patch, patch.?manager.orValue('') == 'kueue.x-k8s.io/manager')" }}
{{- $queuedResumed := printf "object.?spec.?suspend != oldObject.?spec.?suspend && object.metadata.?labels[?'kueue.x-k8s.io/queue-name'].hasValue() && %s" $kueuePatch }}
{{- $when := printf "oldObject == null ? object.?spec.?runtimePatches.hasValue() || %s : %s || (%s ? %s : %s || %s)" $fraction $respelt $byKueue $ttlChanged $replaced $queuedResumed }}
{{- if eq .root.Chart.Name "trainyard-hub" }}
{{- $submitter := "metadata.?annotations[?'trainyard.dev/submitted-by']" }}
{{- $when = printf "oldObject == null || object.%s != oldObject.%s || (%s)" $submitter $submitter $when }}
{{- end }}
{{ include "trainyard.webhook" (merge (dict "name" "mutate-trainjob" "path" "/mutate-trainjob" "when" $when "unless" (printf "oldObject == null && %s" $kueuePatch)) $jobs) }}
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
