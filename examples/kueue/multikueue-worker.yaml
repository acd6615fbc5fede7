# For each worker, after worker-queue.yaml: MultiKueue's jobs share the quota of research.
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: multikueue
spec:
  clusterQueue: research
