{{- /* Limits on the hub's credential that RBAC cannot express. */}}
{{- $link := include "trainyard.linkUser" . }}
{{- $policy := dict "root" . "name" "trainyard-hub-link-writes" }}
# Stops writes as soon as the label is removed, even if the worker is down and the RoleBinding stays.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "trainyard.metadata" $policy }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [trainer.kubeflow.org]
        apiVersions: [v1alpha1]
        resources: [trainjobs, trainingruntimes]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [trainyard.dev]
        apiVersions: [v1alpha1]
        resources: [trainjobcopies]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [secrets, configmaps]
        operations: [CREATE, UPDATE, DELETE]
    namespaceSelector:
      matchExpressions:
        - {key: trainyard.dev/hub-access, operator: NotIn, values: ["true"]}
  validations:
    # The spellings of true for which the worker opens a namespace.
    - expression: >-
        request.userInfo.username != '{{ $link }}' ||
        namespaceObject.metadata.?labels[?'trainyard.dev/hub-access'].orValue('').lowerAscii() in ['true', 'yes', 'on', '1']
      reason: Forbidden
      message: the hub may write only in namespaces labelled trainyard.dev/hub-access=true
---
{{ include "trainyard.policyBinding" $policy }}
{{- $policy = dict "root" . "name" "trainyard-hub-link-leases" }}
---
# A hub renews its own Lease beside the worker's. Holding the worker's would stop the worker.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "trainyard.metadata" $policy }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [coordination.k8s.io]
        apiVersions: [v1]
        resources: [leases]
        operations: [CREATE, UPDATE]
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}
  validations:
    - expression: request.userInfo.username != '{{ $link }}' || object.metadata.name.startsWith('trainyard-hub-')
      reason: Forbidden
      message: the hub may write only a Lease whose name starts with trainyard-hub-
---
{{ include "trainyard.policyBinding" $policy }}
{{- $policy = dict "root" . "name" "trainyard-hub-link-namespaces" }}
{{- $labels := merge (dict "trainyard.dev/hub-access" "true") .Values.namespaceLabels }}
---
# Labels and annotations of a namespace set its Pod Security level and more, so they are the chart's.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "trainyard.metadata" $policy }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [namespaces]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: by-the-hub
      expression: request.userInfo.username == '{{ $link }}'
  variables:
    - name: wanted
      expression: {{ toJson $labels | quote }}
    - name: labels
      expression: object.metadata.?labels.orValue({})
  validations:
    - expression: request.operation == 'CREATE'
      reason: Forbidden
      message: the hub may not change a namespace
    - expression: "!object.metadata.name.startsWith('kube-')"
      reason: Forbidden
      message: the hub may not create a namespace whose name starts with kube-
    - expression: >-
        variables.wanted.all(key, key in variables.labels && variables.labels[key] == variables.wanted[key]) &&
        variables.labels.all(key, key in variables.wanted || key == 'kubernetes.io/metadata.name') &&
        object.metadata.?annotations.orValue({}).size() == 0
      reason: Forbidden
      message: {{ printf "the hub may create a namespace only with no annotations and exactly the labels %s" (toJson $labels) | quote }}
---
{{ include "trainyard.policyBinding" $policy }}
{{- $policy = dict "root" . "name" "trainyard-hub-link-tokens" }}
---
# A token that could renew itself without its Secret would outlast that Secret's deletion.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "trainyard.metadata" $policy }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [serviceaccounts/token]
        resourceNames: [trainyard-hub-link]
        operations: [CREATE]
  matchConditions:
    - name: by-the-hub-or-the-worker
      expression: request.userInfo.username in ['{{ $link }}', 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Chart.Name }}']
  validations:
    - expression: >-
        object.spec.?boundObjectRef.?kind.orValue('') == 'Secret' && object.spec.boundObjectRef.name.startsWith('trainyard-hub-link-') &&
        object.spec.expirationSeconds <= 30 * 24 * 3600
      reason: Forbidden
      message: the hub's token must be bound to a Secret that join made, and last at most 30 days
---
{{ include "trainyard.policyBinding" $policy }}
