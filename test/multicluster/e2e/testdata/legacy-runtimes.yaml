# Runtimes that Trainer accepts, with every lifecycle field that Trainyard forbids.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  name: legacy
spec:
  mlPolicy: {numNodes: 1}
  template:
    spec:
      ttlSecondsAfterFinished: 86400
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
            spec:
              ttlSecondsAfterFinished: 86401
              activeDeadlineSeconds: 86402
              template:
                spec:
                  activeDeadlineSeconds: 86403
                  containers:
                    - {name: node, image: set-by-the-job, imagePullPolicy: Never}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainingRuntime
metadata:
  name: local
  namespace: team
spec:
  template:
    spec:
      ttlSecondsAfterFinished: 0
