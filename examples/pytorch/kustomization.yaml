# kubectl apply -k examples/pytorch
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - trainjob.yaml
configMapGenerator:
  - name: spirals-code
    files: [train.py, progress.py]
    options:
      disableNameSuffixHash: true
      labels:
        # Lets the hub copy this ConfigMap to the worker that runs the job.
        trainyard.dev/propagate: "true"
