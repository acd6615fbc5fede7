apiVersion: v2
name: trainyard-worker
description: Runs Kubeflow TrainJobs in this cluster, for a Trainyard hub or on its own.
type: application
# `make dist` replaces both versions with the release's.
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy and webhook match conditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
home: https://github.com/trainyard-dev/trainyard
keywords: [kubeflow, trainjob, multicluster]
dependencies:
  # Helm finds it through the link in charts/. Flux leaves links out, and follows this path.
  - name: trainyard-common
    version: 0.1.0
    repository: file://../common
