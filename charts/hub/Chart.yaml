apiVersion: v2
name: trainyard-hub
description: Accepts Kubeflow TrainJobs and runs each on one of a fleet of worker clusters.
type: application
# `make dist` replaces both versions with the release's.
version: 0.1.0
appVersion: 0.1.0
# Listing jobs by their cluster needs selectable fields, which are on from 1.31.
kubeVersion: ">=1.31.0-0"
home: https://github.com/trainyard-dev/trainyard
keywords: [kubeflow, trainjob, multicluster]
dependencies:
  # Helm finds it through the link in charts/. Flux leaves links out, and follows this path.
  - name: trainyard-common
    version: 0.1.0
    repository: file://../common
