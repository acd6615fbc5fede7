apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  creationTimestamp: "2026-01-02T03:00:00Z"
  generation: 1
  labels:
    trainer.kubeflow.org/framework: torch
  managedFields:
  - apiVersion: trainer.kubeflow.org/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:mlPolicy:
          f:numNodes: {}
    manager: kubectl
    operation: Apply
    time: "2026-01-02T03:00:00Z"
  name: torch
  resourceVersion: "812"
  uid: 5d0c7a52-3c1e-4f6b-9a77-0b8e1f2d4c63
spec:
  mlPolicy:
    numNodes: 2
    torch: {}
  template:
    metadata: {}
    spec:
      replicatedJobs:
      - groupName: default
        name: node
        replicas: 1
        template:
          metadata:
            labels:
              trainer.kubeflow.org/trainjob-ancestor-step: trainer
          spec:
            template:
              metadata: {}
              spec:
                containers:
                - image: img
                  name: node
                  resources: {}
      ttlSecondsAfterFinished: 600
