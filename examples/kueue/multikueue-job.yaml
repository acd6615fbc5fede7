# Kueue sees that this queue uses MultiKueue, and sets spec.managedBy.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: multikueued
  labels:
    kueue.x-k8s.io/queue-name: multikueue
spec:
  runtimeRef:
    name: torch-distributed
  ttlSecondsAfterFinished: 600
  trainer:
    numNodes: 2
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 2
