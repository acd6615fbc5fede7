{{- /* The marks decide who collects a job and whether its pods may run, so only the hub writes them. */}}
{{- $link := include "trainyard.linkUser" . }}
{{- $policy := dict "root" . "name" "trainyard-copy-marks" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "trainyard.metadata" $policy }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [{{ ternary "trainyard.dev" "trainer.kubeflow.org" .Values.besideHub }}]
        apiVersions: [v1alpha1]
        resources: [{{ ternary "trainjobcopies" "trainjobs" .Values.besideHub }}]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: not-the-hub
      expression: request.userInfo.username != '{{ $link }}'
  validations:
    {{- range $field, $marks := dict "labels" (list "hub") "annotations" (list "job-uid" "attempt" "hold" "fence-after" "shared-owners" "hub-patches" "hide-output") }}
    {{- range $marks }}
    - expression: >-
        object.metadata.?{{ $field }}[?'trainyard.dev/{{ . }}'] ==
        (oldObject == null ? optional.none() : oldObject.metadata.?{{ $field }}[?'trainyard.dev/{{ . }}'])
      reason: Forbidden
      message: only the hub may set, change or remove the {{ trimSuffix "s" $field }} trainyard.dev/{{ . }}; leave it out, or change the job on the hub
    {{- end }}
    {{- end }}
---
{{ include "trainyard.policyBinding" $policy }}
{{- $policy = dict "root" . "name" "trainyard-runtime-marks" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "trainyard.metadata" $policy }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [trainer.kubeflow.org]
        apiVersions: [v1alpha1]
        resources: [trainingruntimes]
        operations: [CREATE, UPDATE]
    # Matches if the old or the new object has the label.
    objectSelector:
      matchExpressions:
        - {key: trainyard.dev/runtime-digest, operator: Exists}
  variables:
    - name: oldDigest
      expression: "oldObject == null ? optional.none() : oldObject.metadata.?labels[?'trainyard.dev/runtime-digest']"
  validations:
    - expression: >-
        request.userInfo.username == '{{ $link }}' ||
        object.metadata.?labels[?'trainyard.dev/runtime-digest'] == variables.oldDigest
      reason: Forbidden
      message: only the hub may set, change or remove the label trainyard.dev/runtime-digest
    - expression: "!variables.oldDigest.hasValue() || object.?spec == oldObject.?spec"
      reason: Forbidden
      message: this runtime is a snapshot from the hub and cannot change; edit the runtime on the hub, which affects new jobs
---
{{ include "trainyard.policyBinding" $policy }}
