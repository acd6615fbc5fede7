# Kueue watches JobSets wherever its TrainJob integration is on. A hub never stores one, so this
# CRD needs no schema, and refuses every object.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: jobsets.jobset.x-k8s.io
spec:
  group: jobset.x-k8s.io
  names:
    kind: JobSet
    listKind: JobSetList
    plural: jobsets
    singular: jobset
  scope: Namespaced
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          x-kubernetes-validations:
            - rule: "false"
              message: this cluster is a Trainyard hub and runs no JobSets; submit a TrainJob instead, or install JobSet to run jobs beside the hub
