# Trains a small classifier on two nodes with PyTorch DDP. It needs no GPU and downloads no data.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: spirals
spec:
  runtimeRef:
    name: torch-distributed
  activeDeadlineSeconds: 1800
  ttlSecondsAfterFinished: 3600
  trainer:
    numNodes: 2
    numProcPerNode: 1
    command: [torchrun, /code/train.py]
    resourcesPerNode:
      requests: {cpu: 100m, memory: 512Mi}
  runtimePatches:
    - manager: example.com/code
      trainingRuntimeSpec:
        template:
          spec:
            replicatedJobs:
              - name: node
                template:
                  spec:
                    template:
                      spec:
                        volumes:
                          - name: code
                            configMap: {name: spirals-code}
                        containers:
                          - name: node
                            volumeMounts:
                              - {name: code, mountPath: /code}
