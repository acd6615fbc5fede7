apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  annotations:
    trainyard.dev/stall-timeout: 15m
  labels:
    trainer.kubeflow.org/framework: torch
  name: torch
spec:
  mlPolicy:
    numNodes: 2
    torch: {}
  runPolicy:
    activeDeadlineSeconds: 3600
    ttlSecondsAfterFinished: 0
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
