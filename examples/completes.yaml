# Runs on two nodes and completes. Five seconds later the hub deletes it everywhere.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: completes
spec:
  runtimeRef:
    name: torch-distributed
  ttlSecondsAfterFinished: 5
  trainer:
    numNodes: 2
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 2
    # On the local fleet no container runs: the environment scripts each simulated pod.
    env:
      - name: FLEET_RUN_SECONDS
        value: "6"
