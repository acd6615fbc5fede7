{{- /* RBAC cannot limit a create to one name, so without this the worker could lend its rights to anyone. */}}
{{- $policy := dict "root" . "name" "trainyard-worker-bindings" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "trainyard.metadata" $policy }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: [v1]
        resources: [rolebindings]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: by-the-worker
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Chart.Name }}'
  validations:
    - expression: >-
        object.metadata.name == 'trainyard-hub-access' &&
        object.roleRef.kind == 'ClusterRole' && object.roleRef.name == 'trainyard-hub-access' &&
        object.?subjects.orValue([]).all(s, s.kind == 'ServiceAccount' && s.name == 'trainyard-hub-link' &&
        s.?namespace.orValue('') == '{{ .Release.Namespace }}')
      reason: Forbidden
      message: the worker may only bind trainyard-hub-access to the hub's ServiceAccount
---
{{ include "trainyard.policyBinding" $policy }}
