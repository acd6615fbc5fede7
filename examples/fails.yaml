# Its pods exit with code 1, so the job fails. With no TTL it stays until it is deleted.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: fails
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    numNodes: 2
    resourcesPerNode:
      limits:
        nvidia.com/gpu: 2
    # On the local fleet no container runs: the environment scripts each simulated pod.
    env:
      - name: FLEET_RUN_SECONDS
        value: "4"
      - name: FLEET_EXIT_CODE
        value: "1"
