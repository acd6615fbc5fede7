# Would run for an hour, but its deadline stops it after 20 seconds.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: overruns
spec:
  runtimeRef:
    name: torch-distributed
  activeDeadlineSeconds: 20
  trainer:
    numNodes: 2
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 2
    # On the local fleet no container runs: the environment scripts each simulated pod.
    env:
      - name: FLEET_RUN_SECONDS
        value: "3600"
